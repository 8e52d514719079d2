#pragma once

#include "frontend/clang.h"

namespace xmp {

/// What the user's files declare, wherever they do.
struct Inventory {
  explicit Inventory(clang::ASTContext& context);

  /// Definitions: with lambdas, and with each template's instantiations in place of the template.
  std::vector<const clang::FunctionDecl*> functions;
  std::vector<const clang::StaticAssertDecl*> assertions;  ///< Outside functions.
  std::vector<const clang::VarDecl*> globals;
  /// The code that is in no function's body: of globals, of members, and of default arguments.
  std::vector<const clang::Expr*> initialisers;
  std::vector<const clang::LambdaExpr*> lambdas;
  std::vector<const clang::Expr*>
      arrayNames;  ///< Every mention of an array variable, in types and templates too.
  std::vector<const clang::UsingDecl*> usings;
  std::vector<const clang::NamedDecl*> structNames;  ///< Tags, typedefs and variables that lead to a struct.
};

}  // namespace xmp
