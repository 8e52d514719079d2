#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "schedule/dispatch.h"
#include "schedule/gpu/contraction.h"
#include "schedule/gpu/grid.h"
#include "schedule/gpu/reductions.h"
#include "schedule/gpu/rows.h"
#include "schedule/gpu/sweep.h"

namespace xmp::ir {
namespace {

/// An array stays in registers only if its subscripts become constants.
void unrollOverSmallArrays(Block& body) {
  constexpr long kMostTrips = 64;
  forEachBlock(body, [](Block& block) {
    for (Stmt& loop : block) {
      if (constantTrips(loop).value_or(kMostTrips + 1) > kMostTrips || hasLoop(loop.body)) continue;
      forEachNode(loop.body, [&](const Expr& expr) {
        if (expr->kind == Kind::Ref && expr->variable->role == Role::Local &&
            dependsOn(expr, {loop.variable}) && constantBytes(*expr->variable) <= kMostRegisterArrayBytes)
          loop.unrolling = Stmt::Unrolling::OnGpus;
      });
    }
  });
}

GpuSchedule inTilesOrGrid(Kernel& kernel) {
  Block body = kernel.body;
  std::vector<Stmt*> nest = nestOf(body);
  nest.erase(std::ranges::find_if_not(nest, [](const Stmt* loop) { return hasInvariantBounds(*loop); }),
             nest.end());
  // A launch of no iterations has no arrays, so what stands around the shared loop must not run either.
  if (Stmt& outermost = *nest.front(); std::ranges::count(nest, kernel.sharedIndex(), &Stmt::variable) == 0)
    outermost.to = select(less(ref(kernel.first), ref(kernel.end)), outermost.to, outermost.from);
  if (!kernel.mayOverlap && kernel.groupShape.empty() && !needsSmallGroups(body))
    for (const auto staging : {inGpuTiles, withRowsStaged, withCommonOperands})
      if (std::optional<GpuSchedule> staged = staging(kernel, nest)) return std::move(*staged);
  return inGpuGrid(kernel, nest);
}

/// The groups stay until the loop ends, and each thread runs one task a round.
GpuSchedule inRounds(Kernel& kernel) {
  constexpr int kWarp = 32;
  return {{inDispatchLoop(kernel, kernel.body), describeStealing(kernel)}, index(1), index(1), kWarp};
}

}  // namespace

GpuSchedule scheduleGpu(Kernel& kernel) {
  GpuSchedule schedule = kernel.steals() ? inRounds(kernel) : inTilesOrGrid(kernel);
  const Expr threads =
      kernel.steals() ? builtin(kernel, Builtin::StealingThreads) : index(schedule.groupThreads);
  GpuReductions reductions = reduceInGroups(kernel, schedule.body, threads, schedule.groupThreads);
  unrollOverSmallArrays(schedule.body);
  append(reductions.start, std::move(schedule.body));
  append(reductions.start, std::move(reductions.finish));
  schedule.body = std::move(reductions.start);
  schedule.addsInAnyOrder = reductions.addsInAnyOrder;
  return schedule;
}

}  // namespace xmp::ir
