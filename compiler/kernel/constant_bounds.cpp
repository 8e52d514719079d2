#include "kernel/constant_bounds.h"

#include <algorithm>

#include "kernel/build.h"

namespace xmp::ir {

ConstantBounds::ConstantBounds(const Kernel& kernel) {
  forEachStmt(kernel.body, [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::Assign && each.target->variable->role == Role::Local &&
        each.target->variable->type.isInteger())
      values_[each.target->variable].push_back(each.value);
  });
  forEachStmt(kernel.body, [&](const Stmt& loop) {
    if (loop.kind != Stmt::Kind::For) return;
    const auto declared = std::ranges::find(kernel.nest, loop.variable, &DeclaredLoop::index);
    const auto lowest = extreme(loop.descending ? loop.to + index(1) : loop.from, false);
    const auto highest = extreme(loop.descending ? loop.from : loop.to - index(1), true);
    indices_[loop.variable] = declared != kernel.nest.end() ? std::array{declared->lowest, declared->highest}
                                                            : std::array{lowest, highest};
  });
  locals_.clear();
}

std::optional<long> ConstantBounds::extreme(const Expr& expr, bool highest) const {
  const auto& operands = expr->operands;
  if (const auto known = constantOf(expr)) return known;
  if (!expr->type.isInteger()) return std::nullopt;
  if (indices_.contains(expr->variable)) return indices_.at(expr->variable)[highest ? 1 : 0];
  if (values_.contains(expr->variable)) return extremeOfLocal(expr->variable, highest);
  if (expr->kind == Kind::Select) return extremeAmong(std::span(operands).subspan(1), highest);
  if (expr->kind == Kind::Binary) return extremeOfBinary(expr, highest);
  if (expr->kind == Kind::Unary && expr->op == "-" && expr->type.isSigned())
    return extreme(index(0) - operands[0], highest);
  if (expr->op == "least" || expr->op == "most") {
    if ((expr->op == "most") == highest) return extremeAmong(operands, highest);
    const auto second = extreme(operands[1], highest);
    return second ? second : extreme(operands[0], highest);
  }
  if (expr->kind != Kind::Cast) return std::nullopt;
  const auto result = extreme(operands[0], highest);
  if (expr->type.bytes() == 8 || !result) return result;
  const auto other = extreme(operands[0], !highest);
  const auto [least, most] = limitsOf(expr->type);
  return other && std::min(*result, *other) >= least && std::max(*result, *other) <= most ? result
                                                                                          : std::nullopt;
}

std::optional<long> ConstantBounds::extremeAmong(std::span<const Expr> values, bool highest) const {
  std::optional<long> result;
  for (const Expr& value : values) {
    const auto each = extreme(value, highest);
    if (!each) return std::nullopt;
    result = highest ? std::max(*each, result.value_or(*each)) : std::min(*each, result.value_or(*each));
  }
  return result;
}

std::optional<long> ConstantBounds::extremeOfLocal(const Variable* local, bool highest) const {
  // One that depends on itself is found to have no bound while its values are looked at.
  if (const auto [known, isNew] = locals_.try_emplace({local, highest}); !isNew) return known->second;
  const auto result = extremeAmong(values_.at(local), highest);
  return locals_[{local, highest}] = result;
}

std::optional<long> ConstantBounds::extremeOfBinary(const Expr& expr, bool highest) const {
  const auto& operands = expr->operands;
  const long right = constantOf(operands[1]).value_or(-1);
  if (expr->op == "&" && right >= 0) return highest ? right : 0;
  if (expr->op == "%" && right > 0)
    return highest ? right - 1 : !expr->type.isSigned() || extreme(operands[0], false) >= 0 ? 0 : 1 - right;
  if (!expr->type.isSigned()) return std::nullopt;
  const auto apply = [&](std::optional<long> first, std::optional<long> second) {
    return first && second ? constantOf(binary(expr->op, index(*first), index(*second))) : std::nullopt;
  };
  if (expr->op == "+" || expr->op == "-")
    return apply(extreme(operands[0], highest), extreme(operands[1], highest == (expr->op == "+")));
  if (expr->op == "/" && right > 0) return apply(extreme(operands[0], highest), right);
  for (const int side : {0, 1})
    if (const auto factor = constantOf(operands[side]); factor && expr->op == "*")
      return apply(factor, extreme(operands[1 - side], highest == (*factor >= 0)));
  return std::nullopt;
}

}  // namespace xmp::ir
