#include "sema/formulas.h"
#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp {

ir::Expr Formulas::of(const clang::Expr* expr) {
  if (const auto value = constantOf(context_, expr)) return ir::index(*value);
  if (const clang::VarDecl* named = variableOf(expr)) {
    const clang::Expr* definition = definitions_ ? definitions_(named) : nullptr;
    return definition != nullptr ? of(definition) : ir::ref(variable(named));
  }
  const auto* sum = dyn_cast<clang::BinaryOperator>(expr->IgnoreParenImpCasts());
  if (sum == nullptr || !sum->isAdditiveOp()) return nullptr;
  const ir::Expr left = of(sum->getLHS());
  const ir::Expr right = of(sum->getRHS());
  if (!left || !right) return nullptr;
  return sum->getOpcode() == clang::BO_Add ? left + right : left - right;
}

std::optional<Linear> linearOf(const clang::ASTContext& context, const clang::Expr* expr) {
  const clang::VarDecl* last = nullptr;
  Formulas formulas(context, [&](const clang::VarDecl* each) { return last = each, nullptr; });
  const ir::Expr formula = formulas.of(expr);
  if (!formula) return std::nullopt;
  const auto offset =
      (ir::Polynomial(formula) - (last != nullptr ? ir::Polynomial(ir::ref(formulas.variable(last))) : 0))
          .constant();
  return offset ? std::optional(Linear{last, *offset}) : std::nullopt;
}

}  // namespace xmp
