#include <fmt/core.h>

#include <algorithm>

#include "kernel/build.h"
#include "kernel/passes.h"
#include "kernel/update_forms.h"

namespace xmp::ir {
namespace {

/// Bounds subscripts by constants.
class ConstantBounds {
 public:
  explicit ConstantBounds(const Kernel& kernel) {
    forEachStmt(kernel.body, [&](const Stmt& loop) {
      if (loop.kind != Stmt::Kind::For) return;
      const auto declared = std::ranges::find(kernel.nest, loop.variable, &DeclaredLoop::index);
      const auto lowest = extreme(loop.descending ? loop.to + index(1) : loop.from, false);
      const auto highest = extreme(loop.descending ? loop.from : loop.to - index(1), true);
      indices_[loop.variable] = declared != kernel.nest.end()
                                    ? std::array{declared->lowest, declared->highest}
                                    : std::array{lowest, highest};
    });
  }

  /// The highest or the lowest value. Absent if it is not known.
  std::optional<long> extreme(const Expr& expr, bool highest) const {
    const auto& operands = expr->operands;
    if (const auto known = constantOf(expr)) return known;
    if (indices_.contains(expr->variable)) return indices_.at(expr->variable)[highest ? 1 : 0];
    if (expr->kind == Kind::Cast && operands[0]->type.isInteger() && expr->type.bytes() == 8)
      return extreme(operands[0], highest);
    if (expr->kind != Kind::Binary || !expr->type.isInteger()) return std::nullopt;
    const long right = constantOf(operands[1]).value_or(-1);
    if (expr->op == "&" && right >= 0) return highest ? right : 0;
    if (expr->op == "%" && right > 0)
      return highest ? right - 1 : !expr->type.isSigned() || extreme(operands[0], false) >= 0 ? 0 : 1 - right;
    if ((expr->op != "+" && expr->op != "-") || !expr->type.isSigned()) return std::nullopt;
    const auto first = extreme(operands[0], highest);
    const auto second = extreme(operands[1], highest == (expr->op == "+"));
    if (!first || !second) return std::nullopt;
    return constantOf(binary(expr->op, index(*first), index(*second)));
  }

 private:
  std::map<const Variable*, std::array<std::optional<long>, 2>> indices_;
};

}  // namespace

void guardSections(Kernel& kernel) {
  for (Variable* reduction : kernel.withRole(Role::Reduction)) {
    if (!reduction->isSection) continue;
    const ConstantBounds bounds(kernel);
    const Expr first = reduction->dimensions[0].lower;
    const Expr rows = reduction->dimensions[0].extent;
    const std::optional<long> count = constantOf(rows);
    bool mayMiss = false;
    rewrite(kernel.body, [&](const Expr& expr) {
      if (expr->variable != reduction) return expr;
      std::vector<Expr> subscripts = expr->operands;
      const Expr row = subscripts[0] - first;
      const std::optional<long> lowest = bounds.extreme(row, false);
      const std::optional<long> highest = bounds.extreme(row, true);
      if (highest.value_or(0) < 0 || (lowest && count && *lowest >= *count))
        requireOrder(kernel, expr->where,
                     fmt::format("this updates '{}' outside the section that is reduced", reduction->name));
      if (lowest >= 0 && highest && highest < count) return expr;
      mayMiss = true;
      constexpr Type kUnsigned{Scalar::U64};
      subscripts[0] = select(binary("<", cast(kUnsigned, row), cast(kUnsigned, rows)), row, rows) + first;
      return withOperands(expr, std::move(subscripts));
    });
    if (!mayMiss) continue;
    reduction->dimensions[0].extent = index(1);
    reduction->spare = constantOf(elementCount(*reduction)).value_or(1);
    reduction->dimensions[0].extent = rows + index(1);
  }
}

}  // namespace xmp::ir
