#include "schedule/gpu/grid.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "ir/accesses.h"
#include "ir/build.h"
#include "schedule/cost.h"
#include "schedule/gpu/indices.h"

namespace xmp::ir {
namespace {

constexpr long kWarpThreads = 32;

/// Whether the only loops are few and short enough for the next compiler to unroll, as over a filter's
/// window.
bool isWindow(const Block& body) {
  constexpr double kMostCost = 400;
  bool isFixed = true;
  forEachStmt(body, [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::For || each.kind == Stmt::Kind::While)
      isFixed &= constantTrips(each).has_value();
  });
  return isFixed && hasLoop(body) && estimateCost(body) <= kMostCost;
}

/// How many iterations a thread takes. One with little to do takes several, which keep more loads under way,
/// and share some of them and the work of finding their place.
long bunchOf(const Block& body, const Variable* across, bool hasRows) {
  constexpr double kMostCost = 100;
  long widest = 0;
  for (const Access& access : accessesOf(body)) {
    if (!dependsOn(access.ref, {across})) continue;
    if (!isContiguous(access.ref, across)) return 1;
    widest = std::max(widest, access.ref->type.bytes());
  }
  if (hasLoop(body)) return hasRows && isWindow(body) ? 4 : 1;
  const double cost = estimateCost(body);
  return cost > kMostCost ? 1 : widest <= 4 && cost <= kMostCost / 2 ? 8 : 4;
}

/// Runs `body` for `count` iterations of a loop, `distance` apart from `first` on, as far as they exist.
Stmt overBunch(Kernel& kernel, const Stmt& loop, const Expr& first, long count, const Expr& distance,
               const Block& body) {
  Variable* next = kernel.add({"next", kInt, Role::Index});
  Block each;
  setIndex(loop, first + (ref(next) * distance), each);
  append(each, body);
  Stmt whole = unrolledLoop(next, index(count), each);
  whole.unrolling = Stmt::Unrolling::OnGpus;
  Stmt rest = forLoop(next, index(0), trips(forLoop(next, first, loop.to, distance, {})), index(1), each);
  rest.unrolling = Stmt::Unrolling::None;
  return ifThen(less(first + (index(count - 1) * distance), loop.to), {whole}, {rest});
}

/// A thread seldom has many rounds, and nvcc would spend registers and a division on unrolling them.
Stmt strideOver(Kernel& kernel, Variable* number, Builtin start, Builtin threads, const Expr& count,
                Block body) {
  Stmt loop = forLoop(number, builtin(kernel, start), count, builtin(kernel, threads), std::move(body));
  loop.unrolling = Stmt::Unrolling::None;
  return loop;
}

/// Runs `body` for a thread's share of the `count` iterations of the loops. If they `areNarrow`, each has
/// fewer than 2^32.
Block overRows(Kernel& kernel, const std::vector<Stmt*>& loops, bool areNarrow, const Expr& count,
               Block body) {
  Variable* row = kernel.add({"row", kIndex, Role::Index});
  Digits digits;
  if (loops.size() == 1) {
    setIndices(loops, ref(row), digits.indices);
  } else {
    digits = digitsOf(kernel, loops, {areNarrow ? Scalar::U32 : Scalar::U64}, builtin(kernel, Builtin::Down),
                      builtin(kernel, Builtin::DownThreads));
  }
  append(digits.indices, std::move(body));
  append(digits.indices, std::move(digits.advance));
  digits.start.push_back(
      strideOver(kernel, row, Builtin::Down, Builtin::DownThreads, count, std::move(digits.indices)));
  return std::move(digits.start);
}

/// A GPU divides 64 bits in a long subroutine, but a remainder such as `(i + 1) % n` mostly needs at most a
/// subtraction.
Expr withQuickWrap(const Expr& expr) {
  if (expr->op != Op::Rem || expr->type.bytes() != 8 || constantOf(expr->operands[1])) return expr;
  const Expr& number = expr->operands[0];
  const Expr& period = expr->operands[1];
  const Expr& sum = number->kind == Kind::Cast ? number->operands[0] : number;
  // Each copy of a wrap within a wrap would be copied again.
  const bool isNested = anyNode(number, [](const Node& node) { return node.kind == Kind::Select; });
  if (!sum->is(Op::Add, Op::Sub) || isNested || !isInvariant(period)) return expr;
  Expr isNear = binary(Op::Lt, binary(Op::Shr, number, constant(expr->type, 1)), period);
  if (expr->type.isSigned())
    isNear = binary(Op::And, binary(Op::Ge, number, constant(expr->type, 0)), isNear);
  return select(isNear, select(binary(Op::Lt, number, period), number, binary(Op::Sub, number, period)),
                expr);
}

}  // namespace

bool needsSmallGroups(const Block& body) {
  long bytes = 0;
  for (const Variable* variable : declaredBy(body)) bytes += constantBytes(*variable);
  return bytes > 4096;
}

GpuSchedule inGpuGrid(Kernel& kernel, std::vector<Stmt*> loops) {
  Block inner = loops.back()->body;
  const auto best = mostContiguous(loops);
  Stmt& across = **best;
  loops.erase(best);
  GpuSchedule schedule{
      {{}, fmt::format("Threads run across '{}'", across.variable->name)}, trips(across), index(1)};
  for (const Stmt* loop : std::views::reverse(loops))
    schedule.summary += fmt::format(" and down '{}'", loop->variable->name);
  schedule.groupThreads = needsSmallGroups(inner) ? kWarpThreads : 128;
  if (!kernel.groupShape.empty()) schedule.groupThreads = 1;
  for (const auto& [index, threads] : kernel.groupShape) schedule.groupThreads *= static_cast<int>(threads);
  if (kernel.groupShape.contains(across.variable->name))
    schedule.groupWidth = static_cast<int>(kernel.groupShape[across.variable->name]);
  const long bunch = kernel.groupShape.empty() ? bunchOf(inner, across.variable, !loops.empty()) : 1;
  if (bunch > 1)
    schedule.summary += fmt::format(", {} {} each", bunch, loops.empty() ? "iterations" : "rows");
  schedule.summary += ".";
  schedule.leastGroups = 0;
  rewrite(inner, withQuickWrap);

  Variable* column = kernel.add({"column", kIndex, Role::Index});
  Block perColumn;
  if (loops.empty() && bunch > 1) {
    const Expr width = index(kWarpThreads);
    const Expr number =
        (quotientOf(ref(column), width) * width * index(bunch)) + remainderOf(ref(column), width);
    const Expr first =
        define(kernel, perColumn, across.variable->name + "_first", across.from + (number * across.step));
    perColumn.push_back(overBunch(kernel, across, first, bunch, width * across.step, inner));
    schedule.across = piecesOf(schedule.across, width * index(bunch)) * width;
  } else {
    // Warps start at round indices, where rows are most likely to be aligned.
    const long skew = kernel.groupShape.empty() && constantOf(across.step) == 1
                          ? constantOf(across.from).value_or(0) & (kWarpThreads - 1)
                          : 0;
    setIndex(across, across.from + ((ref(column) - index(skew)) * across.step), perColumn);
    const bool areNarrow =
        std::ranges::all_of(loops, [](const Stmt* loop) { return loop->variable->type.bytes() <= 4; });
    Block perRow = inner;
    Stmt bunches;
    if (bunch > 1) {
      const Stmt& rows = *loops.back();
      bunches = forLoop(kernel.add({rows.variable->name + "_first", kIndex, Role::Index}), rows.from, rows.to,
                        rows.step * index(bunch), {});
      perRow = {overBunch(kernel, rows, ref(bunches.variable), bunch, rows.step, inner)};
      loops.back() = &bunches;
    }
    for (const Stmt* loop : loops) schedule.down = schedule.down * trips(*loop);
    if (!loops.empty()) perRow = overRows(kernel, loops, areNarrow, schedule.down, std::move(perRow));
    append(perColumn, std::move(perRow));
    if (skew != 0) perColumn = {ifThen(less(index(skew - 1), ref(column)), std::move(perColumn))};
    schedule.across = schedule.across + index(skew);
  }
  schedule.body = {strideOver(kernel, column, Builtin::Across, Builtin::AcrossThreads, schedule.across,
                              std::move(perColumn))};
  if (loops.empty())
    schedule.body = {ifThen(less(builtin(kernel, Builtin::Down), index(1)), std::move(schedule.body))};
  return schedule;
}

}  // namespace xmp::ir
