#include "ir/bounds.h"

#include <algorithm>
#include <climits>

#include "ir/affine.h"
#include "ir/build.h"

namespace xmp::ir {
namespace {

Expr indexOrNull(std::optional<long> value) { return value ? index(*value) : nullptr; }

std::optional<long> longOf(const isl::val& value) {
  return value.is_int() && value.abs().le(LONG_MAX) ? std::optional(value.num_si()) : std::nullopt;
}

}  // namespace

Bounds::Bounds(const Kernel& kernel) {
  forEachStmt(kernel.body, [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::Assign && each.target->variable->role == Role::Local &&
        each.target->variable->type.isInteger())
      values_[each.target->variable].push_back(each.value);
    if (each.kind == Stmt::Kind::For)
      assume(each.variable, each.descending ? each.to + index(1) : each.from,
             each.descending ? each.from : each.to - index(1));
  });
  for (const DeclaredLoop& loop : kernel.nest)
    assume(loop.index, indexOrNull(loop.lowest), indexOrNull(loop.highest));
}

Interval Bounds::of(const Expr& expr) try {
  if (const auto known = constantOf(expr)) return {known, known};
  if (!expr->type.isInteger()) return {};
  Affine affine;
  const isl::id result = affine.fresh();
  isl::set possible = affine.valueOf(result).eq_set(affine.of(expr));
  // An index's bounds may bring in further unknowns.
  for (size_t next = 1; next < affine.unknowns().size(); ++next) {
    const Affine::Unknown unknown = affine.unknowns()[next];
    const auto [low, high] = ofUnknown(unknown.expr);
    const auto loop = indices_.find(unknown.expr->variable);
    const auto [lowest, highest] =
        loop != indices_.end() ? loop->second : std::pair(indexOrNull(low), indexOrNull(high));
    if (lowest) possible = possible.intersect(affine.valueOf(unknown.id).ge_set(affine.of(lowest)));
    if (highest) possible = possible.intersect(affine.valueOf(unknown.id).le_set(affine.of(highest)));
  }
  const isl::set values = Affine::along(possible, result).project_out_all_params();
  return {longOf(values.dim_min_val(0)), longOf(values.dim_max_val(0))};
} catch (const isl::exception&) {
  return {};
}

Interval Bounds::hullOf(std::span<const Expr> values) {
  Interval hull{LONG_MAX, LONG_MIN};
  for (const Expr& value : values) {
    const auto [lowest, highest] = of(value);
    hull = {std::min(hull.lowest, lowest),
            hull.highest && highest ? std::max(hull.highest, highest) : std::nullopt};
  }
  return hull;
}

Interval Bounds::ofUnknown(const Expr& expr) {
  const auto& operands = expr->operands;
  if (values_.contains(expr->variable)) {
    // One that depends on itself is found to have no bound while its values are looked at.
    if (const auto [known, isNew] = locals_.try_emplace(expr->variable); !isNew) return known->second;
    const Interval result = hullOf(values_.at(expr->variable));
    return locals_[expr->variable] = result;
  }
  if (expr->kind == Kind::Select) return hullOf(std::span(operands).subspan(1));
  if (expr->kind == Kind::Cast) {
    const Interval before = of(operands[0]);
    return before.isWithin(limitsOf(expr->type).first, limitsOf(expr->type).second) ? before : Interval();
  }
  const long right = expr->kind == Kind::Binary ? constantOf(operands[1]).value_or(-1) : -1;
  if (expr->op == Op::BitAnd && right >= 0) return {0, right};
  return expr->op == Op::Rem && right > 0 ? Interval{0, right - 1} : Interval();
}

}  // namespace xmp::ir
