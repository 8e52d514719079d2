#pragma once

#include "frontend/clang.h"

namespace xmp {

/// `variable + offset`; the variable is null for a constant.
struct Linear {
  const clang::VarDecl* variable = nullptr;
  long offset = 0;
};

inline std::optional<Linear> linearOf(const clang::ASTContext& context, const clang::Expr* expr) {
  if (const auto value = constantOf(context, expr)) return Linear{nullptr, *value};
  if (const clang::VarDecl* variable = variableOf(expr)) return Linear{variable, 0};
  const auto* sum = dyn_cast<clang::BinaryOperator>(expr->IgnoreParenImpCasts());
  if (sum == nullptr || !sum->isAdditiveOp()) return std::nullopt;
  const auto left = linearOf(context, sum->getLHS());
  const auto right = linearOf(context, sum->getRHS());
  const bool adds = sum->getOpcode() == clang::BO_Add;
  if (!left || !right || (right->variable != nullptr && (left->variable != nullptr || !adds)))
    return std::nullopt;
  return Linear{left->variable != nullptr ? left->variable : right->variable,
                left->offset + (adds ? right->offset : -right->offset)};
}

}  // namespace xmp
