#include "schedule/gpu_tiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "schedule/contraction.h"

namespace xmp::ir {
namespace {

/// A contraction's group is a square of threads.
constexpr long kSide = 16;
constexpr long kThreadsOfSweep = 128;
/// With a reduction's share, within the 32 KiB that every OpenCL device has.
constexpr long kMostStagedBytes = 26L * 1024;
/// A sweep with fewer iterations finds its operands in the cache.
constexpr long kFewestStaged = 128;

Expr tilesOf(const Stmt& loop, const Expr& size) { return binary("/", trips(loop) + size - index(1), size); }

Expr remainderOf(const Expr& number, const Expr& size) { return binary("%", cast(kIndex, number), size); }
Expr quotientOf(const Expr& number, const Expr& size) { return binary("/", cast(kIndex, number), size); }

void setIndex(const Stmt& loop, const Expr& value, Block& out) {
  append(out, {declare(loop.variable), assign(ref(loop.variable), value)});
}

/// Runs `body` with the loop's index at `value`, unless that is past its end.
Stmt within(const Stmt& loop, const Expr& value, Block body) {
  Block inside;
  setIndex(loop, value, inside);
  append(inside, std::move(body));
  return ifThen(less(value, loop.to), std::move(inside));
}

/// Each group takes tiles in turn, so any grid covers them all.
Stmt overTiles(Kernel& kernel, Variable* tile, const Expr& count, Block body) {
  return forLoop(tile, builtin(kernel, "group"), count, builtin(kernel, "groups"), std::move(body));
}

/// A sweep, `depth` iterations at a time, each time after `stage`.
Stmt inStages(Variable* start, const Stmt& sweep, long depth, Block stage, Block work) {
  append(stage, {barrier()});
  append(stage, std::move(work));
  stage.push_back(barrier());
  return forLoop(start, sweep.from, sweep.to, index(depth), std::move(stage));
}

/// The iterations of one stage, counted by `step`.
Stmt overStage(Variable* step, Variable* start, const Stmt& sweep, long depth, Block body) {
  rewrite(body, substituting({{sweep.variable, ref(start) + ref(step)}}));
  Stmt loop = forLoop(step, index(0), cast(kInt, least(sweep.to - ref(start), index(depth))), index(1),
                      std::move(body));
  loop.unrolling = Stmt::Unrolling::Partly;
  return loop;
}

class GpuTiler {
 public:
  GpuTiler(Kernel& kernel, const Contraction& contraction)
      : kernel_(kernel),
        all_(contraction),
        sweep_(contraction.sweep.loop),
        thread_(builtin(kernel, "thread")) {
    constexpr long kTileBytes = 256;
    long kept = 0;
    for (const Variable* variable : all_.sweep.kept) kept += std::max(4L, variable->type.bytes());
    const auto elements = static_cast<long>(std::bit_floor<unsigned long>(kTileBytes / kept));
    const long width = elements >= 64 ? 8 : elements >= 16 ? 4 : 2;
    const long height = elements / width;
    long bytes = 0;
    for (const Expr& operand : all_.byRow) bytes += ((height * kSide) + 1) * operand->type.bytes();
    for (const Expr& operand : all_.byColumn) bytes += ((width * kSide) + 1) * operand->type.bytes();
    const long room = kMostStagedBytes / (kernel.withRole(Role::Reduction).empty() ? 1 : 2);
    depth_ = std::min(16L, static_cast<long>(std::bit_floor<unsigned long>(room / bytes)));
    height_ = support("TILE", kInt, {constant(kInt, height)});
    width_ = support("TILE", kInt, {constant(kInt, width)});
    summary_ = fmt::format(
        "Each thread keeps a register tile of {} over '{}' by {} over '{}'; {} operands are staged in shared "
        "memory.",
        height, all_.rows.variable->name, width, all_.columns.variable->name,
        all_.byRow.size() + all_.byColumn.size());
    tileRows_ = height * kSide;
    tileColumns_ = width * kSide;
  }

  GpuSchedule run(std::span<Stmt* const> outer) {
    Variable* tile = kernel_.add({"tile", kIndex, Role::Index});
    const Expr across = tilesOf(all_.columns, width_ * index(kSide));
    const Expr down = tilesOf(all_.rows, height_ * index(kSide));
    Block body;
    const Expr batches = setIndices(outer, quotientOf(ref(tile), across * down), body);
    const Expr top =
        define(kernel_, body, "top",
               all_.rows.from + (remainderOf(quotientOf(ref(tile), across), down) * height_ * index(kSide)));
    const Expr left = define(kernel_, body, "left",
                             all_.columns.from + (remainderOf(ref(tile), across) * width_ * index(kSide)));

    // A thread's rows, and its columns, lie kSide apart, so that neighbours touch neighbouring elements.
    const Expr row = quotientOf(thread_, index(kSide)) + (ref(down_) * index(kSide));
    const Expr column = remainderOf(thread_, index(kSide)) + (ref(across_) * index(kSide));
    Block stage;
    Block step = sweep_.body;
    const auto stageAll = [&](const std::vector<Expr>& operands, const Stmt& loop, const Expr& first,
                              const Expr& count, const Expr& own) {
      std::vector<Variable*> staged;
      staged.reserve(operands.size());
      for (const Expr& operand : operands)
        staged.push_back(stageOne(operand, loop, first, count * index(kSide), stage));
      replaceOperands(step, operands, [&](size_t number) { return ref(staged[number], {ref(step_), own}); });
    };
    stageAll(all_.byRow, all_.rows, top, height_, row);
    stageAll(all_.byColumn, all_.columns, left, width_, column);
    rewrite(step, substituting({{all_.rows.variable, top + row}, {all_.columns.variable, left + column}}));

    std::map<const Variable*, Expr> places;
    Block clear;
    for (const Variable* variable : all_.sweep.kept) {
      Variable* registers = kernel_.add({variable->name, variable->type, Role::Local, {{height_}, {width_}}});
      body.push_back(declare(registers));
      places[variable] = ref(registers, {ref(down_), ref(across_)});
      clear.push_back(assign(places[variable], constant(variable->type, 0)));
    }
    const auto overTile = [&](Block each) {
      rewrite(each, substituting(places));
      return unrolledLoop(down_, height_, {unrolledLoop(across_, width_, std::move(each))});
    };
    const auto inside = [&](const Block& each) {
      return within(all_.rows, top + row, {within(all_.columns, left + column, each)});
    };
    clear.push_back(inside(all_.sweep.before));
    append(body, {overTile(std::move(clear)),
                  inStages(start_, sweep_, depth_, std::move(stage),
                           {overStage(step_, start_, sweep_, depth_, {overTile(std::move(step))})}),
                  overTile({inside(all_.sweep.after)})});
    shared_.push_back(overTiles(kernel_, tile, batches * down * across, std::move(body)));
    const Expr tiles =
        batches * tilesOf(all_.rows, index(tileRows_)) * tilesOf(all_.columns, index(tileColumns_));
    return {{std::move(shared_), summary_},
            tiles * index(kSide * kSide),
            index(1),
            kSide * kSide,
            kSide * kSide,
            0};
  }

 private:
  /// Copies an operand for `count` values of a loop's index, with neighbouring threads along its memory.
  Variable* stageOne(const Expr& operand, const Stmt& loop, const Expr& first, const Expr& count,
                     Block& stage) {
    // The odd pitch spreads a column over the banks.
    Variable* staged = kernel_.add({operand->variable->name + "_staged",
                                    operand->type,
                                    Role::Shared,
                                    {{index(depth_)}, {count + index(1)}}});
    shared_.push_back(declare(staged));
    Variable* round = kernel_.add({"round", kInt, Role::Index});
    const Expr number = thread_ + (ref(round) * index(kSide * kSide));
    const bool isAlongSweep = isContiguous(operand, sweep_.variable);
    const Expr deep = isAlongSweep ? remainderOf(number, index(depth_)) : quotientOf(number, count);
    const Expr along = isAlongSweep ? quotientOf(number, index(depth_)) : remainderOf(number, count);
    Block copy;
    const Expr value = define(kernel_, copy, "value", constant(operand->type, 0));
    append(copy, {within(loop, first + along, {within(sweep_, ref(start_) + deep, {assign(value, operand)})}),
                  assign(ref(staged, {deep, along}), value)});
    const Expr elements = count * index(depth_);
    stage.push_back(unrolledLoop(round,
                                 quotientOf(elements + index((kSide * kSide) - 1), index(kSide * kSide)),
                                 {ifThen(less(number, elements), std::move(copy))}));
    return staged;
  }

  Kernel& kernel_;
  const Contraction& all_;
  const Stmt& sweep_;
  Expr thread_, height_, width_;
  long depth_ = 0, tileRows_ = 0, tileColumns_ = 0;
  std::string summary_;
  Block shared_;
  Variable* down_ = kernel_.add({"down", kInt, Role::Index});
  Variable* across_ = kernel_.add({"across", kInt, Role::Index});
  Variable* start_ = kernel_.add({sweep_.variable->name + "_stage", kIndex, Role::Index});
  Variable* step_ = kernel_.add({"step", kInt, Role::Index});
};

/// For a sweep whose operands are the same for every iteration, as the other bodies are in an N-body problem.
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
           (bytes += kThreadsOfSweep * operand->type.bytes()) > kMostStagedBytes / 2;
  });
  if (operands.empty()) return std::nullopt;

  Variable* tile = kernel.add({"tile", kIndex, Role::Index});
  Variable* start = kernel.add({loop.variable->name + "_stage", kIndex, Role::Index});
  Variable* step = kernel.add({"step", kInt, Role::Index});
  const Expr thread = builtin(kernel, "thread");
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
  append(body,
         {ifThen(isInside, sweep->before),
          inStages(start, loop, kThreadsOfSweep, {within(loop, ref(start) + thread, std::move(copies))},
                   {ifThen(isInside, {overStage(step, start, loop, kThreadsOfSweep, std::move(work))})}),
          ifThen(isInside, sweep->after)});
  all.push_back(overTiles(
      kernel, tile, quotientOf(count + index(kThreadsOfSweep - 1), index(kThreadsOfSweep)), std::move(body)));
  const std::string summary =
      fmt::format("Threads run across '{}'; {} staged in shared memory.", nest.back()->variable->name,
                  operands.size() == 1 ? "1 operand is" : fmt::format("{} operands are", operands.size()));
  return GpuSchedule{{std::move(all), summary}, count, index(1), kThreadsOfSweep, kThreadsOfSweep};
}

}  // namespace

Expr setIndices(std::span<Stmt* const> loops, const Expr& number, Block& out) {
  Expr count = index(1);
  for (const Stmt* loop : std::views::reverse(loops)) {
    const Expr rest = quotientOf(number, count);
    setIndex(*loop,
             loop->from + ((loop == loops.front() ? rest : remainderOf(rest, trips(*loop))) * loop->step),
             out);
    count = count * trips(*loop);
  }
  return count;
}

std::optional<GpuSchedule> inGpuTiles(Kernel& kernel, const std::vector<Stmt*>& nest) {
  if (nest.size() >= 2)
    if (const auto contraction = findContraction(kernel, *nest[nest.size() - 2], *nest.back()))
      return GpuTiler(kernel, *contraction).run(std::span(nest).first(nest.size() - 2));
  return withCommonOperands(kernel, nest);
}

}  // namespace xmp::ir
