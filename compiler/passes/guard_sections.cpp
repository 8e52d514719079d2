#include <fmt/core.h>

#include <algorithm>

#include "ir/bounds.h"
#include "ir/build.h"
#include "passes/passes.h"
#include "passes/update_forms.h"

namespace xmp::ir {

void guardSections(Kernel& kernel) {
  for (Variable* reduction : kernel.withRole(Role::Reduction)) {
    if (!reduction->isSection) continue;
    Bounds bounds(kernel);
    const Expr first = reduction->dimensions[0].lower;
    const Expr rows = reduction->dimensions[0].extent;
    const std::optional<long> count = constantOf(rows);
    bool mayMiss = false;
    rewrite(kernel.body, [&](const Expr& expr) {
      if (expr->variable != reduction) return expr;
      std::vector<Expr> subscripts = expr->operands;
      const Expr row = subscripts[0] - first;
      const auto [lowest, highest] = bounds.of(row);
      if (highest.value_or(0) < 0 || (lowest && count && *lowest >= *count))
        requireOrder(kernel, expr->where,
                     fmt::format("this updates '{}' outside the section that is reduced", reduction->name));
      if (lowest >= 0 && highest && highest < count) return expr;
      mayMiss = true;
      constexpr Type kUnsigned{Scalar::U64};
      subscripts[0] = make({.kind = Kind::Select,
                            .type = kIndex,
                            .operands = {binary(Op::Lt, cast(kUnsigned, row), cast(kUnsigned, rows)), row,
                                         cast(kIndex, rows)},
                            .catchesMiss = true}) +
                      first;
      return withOperands(expr, std::move(subscripts));
    });
    if (!mayMiss) continue;
    reduction->dimensions[0].extent = index(1);
    reduction->spare = constantOf(elementCount(*reduction)).value_or(1);
    reduction->dimensions[0].extent = rows + index(1);
  }
}

}  // namespace xmp::ir
