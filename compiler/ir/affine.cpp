#include "ir/affine.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {

Affine::Affine() : context_(isl_ctx_alloc(), isl_ctx_free) {
  constexpr unsigned long kMostOperations = 2'000'000;
  isl_ctx_set_max_operations(context_.get(), kMostOperations);
}

isl::id Affine::fresh() {
  const isl::id id(context_.get(), "p" + std::to_string(unknowns_.size()));
  return unknowns_.emplace_back(Unknown{nullptr, 0, id}).id;
}

isl::id Affine::idOf(const Expr& expr) {
  const int copy = dependsOn(expr, varying_) ? copy_ : 0;
  const auto isProduct = [](const Expr& each) { return each->op == Op::Mul && each->type == kIndex; };
  for (const Unknown& known : unknowns_)
    if (known.expr && known.copy == copy &&
        (same(known.expr, expr) ||
         (isProduct(expr) && isProduct(known.expr) && Polynomial(expr) == Polynomial(known.expr))))
      return known.id;
  const isl::id id = fresh();
  unknowns_.back() = {expr, copy, id};
  return id;
}

void Affine::startCopy(Variables varying) {
  varying_ = std::move(varying);
  ++copy_;
}

isl::pw_aff Affine::of(const Expr& expr) {
  if (const auto known = constantOf(expr)) return number(*known);
  const auto operand = [&](int which) { return of(expr->operands[which]); };
  const Type type = expr->type;
  if (const Type from = expr->kind == Kind::Cast ? expr->operands[0]->type : kTruth;
      from.isInteger() && type.isInteger())
    if (type.bytes() == 8 || (type.bytes() > from.bytes() && (type.isSigned() || !from.isSigned())))
      return operand(0);
  const auto right = expr->kind == Kind::Binary ? constantOf(expr->operands[1]) : std::nullopt;
  switch (type.isSigned() ? expr->op : Op::None) {
    case Op::Neg: return operand(0).neg();
    case Op::Add: return operand(0).add(operand(1));
    case Op::Sub: return operand(0).sub(operand(1));
    case Op::Least: return operand(0).min(operand(1));
    case Op::Most: return operand(0).max(operand(1));
    default: break;
  }
  if (type.isSigned() && expr->op == Op::Mul && (right || constantOf(expr->operands[0])))
    return operand(0).mul(operand(1));
  if (type.isSigned() && expr->is(Op::Div, Op::Rem) && right > 0)
    return expr->op == Op::Div ? operand(0).tdiv_q(operand(1)) : operand(0).tdiv_r(operand(1));
  return valueOf(idOf(expr));
}

isl::pw_aff Affine::ofIndex(const Expr& expr) {
  isl::pw_aff sum = number(0);
  for (const auto& [factors, coefficient] : Polynomial(expr).terms()) {
    Expr product = index(1);
    for (const Expr& factor : factors) product = product * factor;
    sum = sum.add(of(product).scale(coefficient));
  }
  return sum;
}

isl::set Affine::along(const isl::set& set, const isl::id& id) {
  return set.unbind_params(isl::space::unit(set.ctx()).add_unnamed_tuple(1).multi_id(isl::id_list(id)));
}

}  // namespace xmp::ir
