#pragma once

#include <llvm/ADT/SetVector.h>

#include "emit/sources.h"
#include "frontend/translate.h"
#include "host/mapping.h"

namespace xmp {

struct RewrittenLoops {
  emit::Kernels kernels;
  /// The loops that a launch replaces, and the parts of each that the host still evaluates.
  std::map<const clang::Stmt*, std::vector<const clang::Stmt*>> launches;
  llvm::SetVector<const clang::VarDecl*> inKernels;  ///< The arrays and pointers that kernels use.
};

/// Rewrites every `loop` and `device loop`.
RewrittenLoops rewriteLoops(Unit& unit, const Mapping& mapping, const TranslationOptions& options);

}  // namespace xmp
