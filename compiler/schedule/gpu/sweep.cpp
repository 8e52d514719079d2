#include "schedule/gpu/sweep.h"

#include <fmt/core.h>

#include "ir/build.h"
#include "schedule/contraction.h"
#include "schedule/gpu/indices.h"

namespace xmp::ir {
namespace {

constexpr long kThreadsOfSweep = 128;
/// With a reduction's share, within the 32 KiB that every OpenCL device has.
constexpr long kMostStagedBytes = 13L * 1024;
/// A sweep with fewer iterations finds its operands in the cache.
constexpr long kFewestStaged = 128;

/// A sweep, an iteration for each thread at a time, each time after `stage`.
Stmt inStages(Variable* start, const Stmt& sweep, Block stage, Block work) {
  append(stage, {barrier()});
  append(stage, std::move(work));
  stage.push_back(barrier());
  return forLoop(start, sweep.from, sweep.to, index(kThreadsOfSweep), std::move(stage));
}

/// The iterations of one stage, counted by `step`.
Stmt overStage(Variable* step, Variable* start, const Stmt& sweep, Block body) {
  rewrite(body, substituting({{sweep.variable, ref(start) + ref(step)}}));
  Stmt loop = forLoop(step, index(0), cast(kInt, least(sweep.to - ref(start), index(kThreadsOfSweep))),
                      index(1), std::move(body));
  loop.unrolling = Stmt::Unrolling::Partly;
  return loop;
}

}  // namespace

std::optional<GpuSchedule> withCommonOperands(Kernel& kernel, const std::vector<Stmt*>& nest) {
  Variables indices;
  for (const Stmt* loop : nest) indices.insert(loop->variable);
  const Block& original = nest.back()->body;
  const std::optional<Sweep> sweep = findSweep(kernel, original, indices);
  if (!sweep || constantOf(trips(sweep->loop)).value_or(kFewestStaged) < kFewestStaged) return std::nullopt;
  const Stmt& loop = sweep->loop;
  std::vector<Expr> operands = operandsOf(*sweep, original);
  long bytes = 0;
  std::erase_if(operands, [&](const Expr& operand) {
    return dependsOn(operand, indices) || !dependsOn(operand, {loop.variable}) ||
           (bytes += kThreadsOfSweep * operand->type.bytes()) > kMostStagedBytes;
  });
  if (operands.empty()) return std::nullopt;

  Variable* tile = kernel.add({"tile", kIndex, Role::Index});
  Variable* start = kernel.add({loop.variable->name + "_stage", kIndex, Role::Index});
  Variable* step = kernel.add({"step", kInt, Role::Index});
  const Expr thread = builtin(kernel, Builtin::Thread);
  Block all;
  Block copies;
  std::vector<Variable*> staged;
  for (const Expr& operand : operands) {
    staged.push_back(kernel.add(
        {operand->variable->name + "_staged", operand->type, Role::Shared, {{index(kThreadsOfSweep)}}}));
    all.push_back(declare(staged.back()));
    copies.push_back(assign(ref(staged.back(), {thread}), operand));
  }
  Block work = loop.body;
  replaceOperands(work, operands, [&](size_t number) { return ref(staged[number], {ref(step)}); });

  const Expr number = (ref(tile) * index(kThreadsOfSweep)) + thread;
  Block body;
  const Expr count = setIndices(nest, number, body);
  const Expr isInside = less(number, count);
  for (Variable* variable : sweep->kept) body.push_back(declare(variable));
  append(body, {ifThen(isInside, sweep->before),
                inStages(start, loop, {within(loop, ref(start) + thread, std::move(copies))},
                         {ifThen(isInside, {overStage(step, start, loop, std::move(work))})}),
                ifThen(isInside, sweep->after)});
  all.push_back(overTiles(kernel, tile, piecesOf(count, index(kThreadsOfSweep)), std::move(body)));
  const std::string summary =
      fmt::format("Threads run across '{}'; {} staged in shared memory.", nest.back()->variable->name,
                  operands.size() == 1 ? "1 operand is" : fmt::format("{} operands are", operands.size()));
  return GpuSchedule{{std::move(all), summary}, count, index(1), kThreadsOfSweep, kThreadsOfSweep, 0};
}

}  // namespace xmp::ir
