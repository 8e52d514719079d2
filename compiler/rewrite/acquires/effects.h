#pragma once

#include <llvm/ADT/SetVector.h>

#include "host/editor.h"
#include "rewrite/acquires/locator.h"

namespace xmp {

/// What some host code, with the functions that it calls, may do to memory.
struct Effects {
  struct Use {
    Region region;  ///< Its offsets are those of all the bytes.
    bool write = false;
    bool isString = false;  ///< From the region's one offset up to a zero.
    Location where = 0;
    bool isOverwrite = false;  ///< It is certain to write all the bytes, if their offsets are bounded.
  };
  /// Something that may touch any data.
  struct Unknown {
    Location where = 0;
    std::string what;
    bool write = false;
  };
  std::vector<Use> uses;  ///< Whatever is read to locate a use comes before it.
  std::vector<Unknown> unknowns;
  bool callsUnseen = false;
  bool waits = false;
  std::vector<const clang::CallExpr*> acquiringCalls;
  bool acquiresInCallee = false;  ///< Some of those calls are not in the code itself.
};

/// What the analysis knows of the whole file.
struct FileFacts {
  const Program& program;
  const Mapping& mapping;
  host::Editor& editor;
  Reporter& reporter;
  Escapes escapes{program};
  Functions acquiring{};  ///< Those that acquire for themselves, by canonical declaration.
};

/// In the terms of `function` at `where`, just before the code.
Effects effectsOf(const FileFacts& file, const Statements& code, const clang::FunctionDecl* function,
                  Location where);

/// Whether a call of `free` or `realloc` can be turned into one of the runtime's.
bool isReplaceable(const Program& program, const clang::CallExpr* call);

}  // namespace xmp
