#pragma once

#include <llvm/ADT/SetVector.h>

#include "codegen/sources.h"
#include "host/editor.h"
#include "outline/emit.h"
#include "rewrite/rewrite.h"
#include "sema/mapping.h"

namespace xmp {

struct RewrittenLoops {
  codegen::Kernels kernels;
  general::Exported code;
  std::vector<general::Finished> generalKernels;
  /// The loops that a launch replaces, and the parts of each that the host still evaluates.
  std::map<const clang::Stmt*, std::vector<const clang::Stmt*>> launches;
  llvm::SetVector<const clang::VarDecl*> inKernels;  ///< The arrays and pointers that kernels use.
  std::set<const clang::CXXRecordDecl*> closures;  ///< Those whose captures a kernel finds by their offsets.
};

/// Rewrites every `loop` and `device loop`.
RewrittenLoops rewriteLoops(const Parsed& parsed, const Program& program, const Mapping& mapping,
                            host::Editor& editor, const TranslationOptions& options);

}  // namespace xmp
