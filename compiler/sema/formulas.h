#pragma once

#include <map>
#include "frontend/clang.h"
#include "ir/ir.h"

namespace xmp {

/// Turns the integers of host code into IR, for the affine analysis.
class Formulas {
 public:
  /// Gives the expression that a variable merely names, or null.
  using Definitions = std::function<const clang::Expr*(const clang::VarDecl*)>;

  explicit Formulas(const clang::ASTContext& context, Definitions definitions = {})
      : context_(context), definitions_(std::move(definitions)) {}

  /// Null unless it is made of constants, variables, `+` and `-`.
  ir::Expr of(const clang::Expr* expr);
  ir::Variable* variable(const clang::VarDecl* declaration) {
    return &variables_.try_emplace(declaration, ir::Variable{"", ir::kIndex, ir::Role::Value}).first->second;
  }

 private:
  const clang::ASTContext& context_;
  Definitions definitions_;
  std::map<const clang::VarDecl*, ir::Variable> variables_;
};

/// `variable + offset`; the variable is null for a constant.
struct Linear {
  const clang::VarDecl* variable = nullptr;
  long offset = 0;
};
std::optional<Linear> linearOf(const clang::ASTContext& context, const clang::Expr* expr);

}  // namespace xmp
