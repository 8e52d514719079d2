#include "passes/stray_uses.h"

#include <algorithm>

#include "ir/build.h"
#include "passes/probes.h"

namespace xmp::ir {

void reportStrayUses(Kernel& kernel, const StrayTests& tests) {
  if (tests.empty()) return;
  const Expr stray =
      ref(kernel.add({.name = "stray", .type = kInt, .role = Role::Reduction, .op = XMP_RT_MAX}));
  insertProbes(kernel.body, [&](const Expr& expr) -> std::optional<Stmt> {
    const auto test = tests.find(expr);
    if (test == tests.end()) return std::nullopt;
    const GuardedUse use{expr->variable, expr->where, test->second.isOffset};
    auto& uses = kernel.guardedUses;
    if (std::ranges::count(uses, use) == 0) uses.push_back(use);
    const Expr number = constant(kInt, std::ranges::find(uses, use) - uses.begin() + 1);
    return assign(stray, select(test->second.strays, number, stray));
  });
}

}  // namespace xmp::ir
