#pragma once

#include <clang/Lex/Preprocessor.h>

#include "frontend/clang.h"

namespace xmp {

/// Lets calls such as `sqrt(2.0)` be constants, as they are for gcc, while one file is parsed.
class ConstantMath {
 public:
  /// Before the file is lexed.
  static void include(clang::Preprocessor& preprocessor);
  /// For each declaration at file scope, once it is parsed.
  void note(clang::Decl* declaration);
  /// After the last. The functions are then the library's again.
  void finish();

 private:
  std::vector<clang::FunctionDecl*> functions_;
};

}  // namespace xmp
