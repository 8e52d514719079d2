// The `on` clause of loops: which iterations a node runs, and the reductions among nodes.
#include "api/loop.h"

#include <fmt/core.h>

#include <array>

#include "api/collectives.h"
#include "api/last_writers.h"
#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "core/messages.h"
#include "core/reduction.h"
#include "layout/margins.h"

using namespace xmp;

namespace {

struct Loop {
  const xmp_rt_site* site = nullptr;
  xmp_rt_reference on{};
  const NodeSet* executing = nullptr;
  bool isOnMainThread = true;
  std::span<const xmp_rt_reduction> reductions{};
  std::array<xmp_rt_window, XMP_RT_MAX_RANK> windows{};
  std::vector<std::vector<char>>
      initial{};  ///< For each reduction, its value before the loop, if that is needed.
  std::optional<LastWriters> lastWriters{};

  std::vector<xmp_rt_widening> reshaped{};
  std::vector<Box> boxes{};  ///< Over the reshaped axes.
  size_t nextBox = 0;
  Index async = XMP_RT_ABSENT;  ///< What to wait for after the first box.
};

std::vector<Loop>& openLoops() {
  static thread_local auto& loops = *new std::vector<Loop>;  // Outlives the program's exit handlers.
  return loops;
}

void closeLoop() {
  if (openLoops().back().isOnMainThread) {
    Process& process = Process::get();
    process.executing.leave();
    if (process.checker) process.checker->pass(openLoops().back().site);
  }
  openLoops().pop_back();
}

template <class Predicate>
unsigned gridAxesWhere(const xmp_rt_reference& on, Predicate holds) {
  unsigned mask = 0;
  for (int axis = 0; axis < std::ssize(on.space->axes); ++axis) {
    const int gridAxis = on.space->axes[axis].gridAxis;
    if (gridAxis >= 0 && holds(on.subscripts[axis], axis)) mask |= 1U << gridAxis;
  }
  return mask;
}

/// The compiler passes a loop's `:` as `*`, so a range here is one index.
bool isFixed(const xmp_rt_subscript& subscript) { return subscript.kind == XMP_RT_RANGE; }

/// The indices of an axis that some executing node owns.
Interval reachable(const Loop& loop, int axis) {
  const Template& space = *loop.on.space;
  if (loop.executing == &NodeSet::everyone()) return space.axes[axis].range;
  Interval hull;
  for (const int rank : loop.executing->ranks()) hull = hull.hull(space.owned(axis, rank));
  return hull;
}

/// Bounds cannot tell which indices of a cycle the executing nodes own, so they must own them all.
void requireWholeCycle(const xmp_rt_site* site, const Loop& loop, int axis) {
  const Template& space = *loop.on.space;
  const int gridAxis = space.axes[axis].gridAxis;
  if (space.axes[axis].cycle == 0 || loop.executing == &NodeSet::everyone() ||
      !space.grid.holds(world::rank()))
    return;
  const unsigned others = ((1U << space.grid.extents.size()) - 1) & ~(1U << gridAxis);
  if (inLineWithThisNode(*loop.executing, space.grid, others).size() != space.grid.extents[gridAxis])
    fail(site,
         "a loop over a cyclic dimension needs all of its nodes, but some are outside the enclosing task or "
         "loop iteration");
}

bool ownsFixedSubscripts(const xmp_rt_site* site, const Loop& loop) {
  bool owns = loop.on.space->grid.holds(world::rank());
  for (int axis = 0; axis < std::ssize(loop.on.space->axes); ++axis) {
    if (!isFixed(loop.on.subscripts[axis])) continue;
    const Index index = sectionOf(site, loop.on, axis).range.begin;
    if (!reachable(loop, axis).contains(index)) xmp_rt_unowned_iteration(site, index);
    const Template& space = *loop.on.space;
    const int gridAxis = space.axes[axis].gridAxis;
    owns &=
        gridAxis < 0 || space.ownerOf(axis, index).first == space.grid.coordinates(world::rank())[gridAxis];
  }
  return owns;
}

xmp_rt_window windowOf(const Loop& loop, int axis, bool takesPart) {
  const Index offset = loop.on.subscripts[axis].first;
  const Interval all = reachable(loop, axis).shift(-offset);
  Interval mine = loop.on.space->owned(axis, world::rank()).shift(-offset);
  if (!takesPart || mine.empty()) mine = {1, 1};
  xmp_rt_cycle cycle{};
  if (loop.on.space->axes[axis].cycle != 0) cycle = loop.on.space->cycleOf(axis, world::rank());
  cycle.start -= offset;
  return {mine.begin, mine.end - 1, all.begin, all.end - 1, cycle, 0, 0};
}

std::vector<char> valueOf(const xmp_rt_reduction& reduction) {
  return {static_cast<char*>(reduction.data), static_cast<char*>(reduction.data) + bytesOf(reduction)};
}

}  // namespace

const NodeSet& xmp::nodesOfLoop() { return *openLoops().back().executing; }
bool xmp::isLoopReshaped() { return !openLoops().back().reshaped.empty(); }

int xmp_rt_loop_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int count,
                      const xmp_rt_reduction* reductions) {
  Loop& loop = openLoops().emplace_back();
  loop.site = site;
  loop.reductions = std::span(reductions, count);
  loop.isOnMainThread = count > 0 || !Process::hasStarted() || Process::announced() != nullptr;
  loop.executing = loop.isOnMainThread ? &Process::at(site).executing.nodes() : &NodeSet::everyone();
  unsigned dividing = 0;
  if (on != nullptr) {
    loop.on = *on;
    if (on->space == nullptr)
      fail(site, "a constructor runs this loop before the file's variables have given its template a shape");
    requireFixed(site, *on->space);
    const bool takesPart = ownsFixedSubscripts(site, loop);
    for (int axis = 0; axis < std::ssize(on->space->axes); ++axis) {
      if (on->subscripts[axis].kind != XMP_RT_INDEX) continue;
      requireWholeCycle(site, loop, axis);
      loop.windows[axis] = windowOf(loop, axis, takesPart);
    }
    dividing = gridAxesWhere(
        *on, [](const xmp_rt_subscript& subscript, int) { return subscript.kind != XMP_RT_OWN; });
  }
  for (const xmp_rt_reduction& reduction : loop.reductions) {
    Process::get().node().useOnHost(addressesOf(reduction.data, bytesOf(reduction)), XMP_RT_WRITE);
    auto& initial = loop.initial.emplace_back();
    if (isIdempotent(reduction.op)) continue;
    initial = valueOf(reduction);
    clear(reduction);
  }
  if (loop.isOnMainThread && Process::get().checker) Process::get().checker->pass(site, true);
  if (loop.isOnMainThread)
    Process::get().executing.enterLoop(on != nullptr ? &on->space->grid : nullptr, dividing);
  return static_cast<int>(openLoops().size());
}

xmp_rt_window xmp_rt_loop_window(int axis) { return openLoops().back().windows[axis]; }

int xmp_rt_loop_agrees(int holds) {
  reduceAmong(openLoops().back().site, nodesOfLoop(), reductionOf(&holds, 1, XMP_RT_I32, XMP_RT_MIN));
  if (holds == 0) xmp_rt_host_all(1);
  return holds;
}

int xmp_rt_loop_may_assign(int reduction) {
  Loop& loop = openLoops().back();
  if (loop.initial[reduction].empty()) loop.initial[reduction] = valueOf(loop.reductions[reduction]);
  return 1;
}

void xmp_rt_loop_watch(xmp_rt_index address, xmp_rt_index bytes, int count) {
  Loop& loop = openLoops().back();
  if (!loop.isOnMainThread) return;
  if (!loop.lastWriters) loop.lastWriters.emplace(count);
  loop.lastWriters->watch({address, address + bytes});
}

void xmp_rt_loop_iteration(const xmp_rt_index* numbers) {
  if (openLoops().empty()) return;
  if (auto& writers = openLoops().back().lastWriters) writers->startIteration(numbers);
}

void xmp_rt_loop_wrote(xmp_rt_index address, xmp_rt_index bytes) {
  for (Loop& loop : openLoops())
    if (loop.lastWriters) loop.lastWriters->noteWrite({address, address + bytes});
}

void xmp_rt_loop_reshape(int kind, int count, const xmp_rt_widening* axes, xmp_rt_index async) {
  Loop& loop = openLoops().back();
  loop.reshaped.assign(axes, axes + count);
  loop.async = async;
  Box own;
  Box widened;
  for (const auto& [axis, from, to, step, below, above, unbound] : loop.reshaped) {
    const xmp_rt_window& window = loop.windows[axis];
    xmp_rt_first(loop.site, window, from, to, step);
    const Index last = from + ((xmp_rt_trips(from, to, step) - 1) * step);
    const Interval all = step > 0 ? Interval{from, last + 1} : Interval{last, from + 1};
    const Interval owned{window.first, window.last + 1};
    own.push_back(owned.intersect(all));
    widened.push_back(expanded(owned, all, below, above, unbound != 0));
  }
  if (kind != XMP_RT_EXPAND) loop.boxes = marginOf(own, widened);
  if (kind != XMP_RT_MARGIN) loop.boxes.insert(loop.boxes.begin(), widened);
}

int xmp_rt_loop_next() {
  Loop& loop = openLoops().back();
  if (loop.nextBox == 1 && loop.async != XMP_RT_ABSENT) Process::at(loop.site).asyncs.finish(loop.async);
  if (loop.nextBox == loop.boxes.size()) return 0;
  auto side = loop.boxes[loop.nextBox++].begin();
  for (const auto& [axis, from, to, step, below, above, unbound] : loop.reshaped) {
    const auto [begin, end] = *side++;
    // The box's first value that is a whole number of steps from the loop's own first.
    const Index edge = step > 0 ? begin : end - 1;
    const Index start = edge + ((((from - edge) % step) + step) % step);
    loop.windows[axis] = {begin, end - 1, -XMP_RT_FAR, XMP_RT_FAR, {}, start, step > 0 ? end - 1 : begin};
  }
  return 1;
}

void xmp_rt_loop_end() {
  Loop& loop = openLoops().back();
  if (loop.lastWriters) {
    const std::lock_guard working(Process::get().node().gate);
    Process::get().meet(loop.site, *loop.executing);
    loop.lastWriters->settle(*loop.executing);
  }
  for (size_t k = 0; k < loop.reductions.size(); ++k) {
    const xmp_rt_reduction& reduction = loop.reductions[k];
    const NodeSet* nodes = loop.executing;
    if (loop.on.space != nullptr) {
      // Nodes that differ only where the subscript is `*` ran the same iterations.
      const unsigned replicated = gridAxesWhere(loop.on, [&](const xmp_rt_subscript& subscript, int axis) {
        return subscript.kind == XMP_RT_OWN && (reduction.nested_axes >> axis & 1U) == 0;
      });
      nodes = &inLineWithThisNode(*nodes, loop.on.space->grid, replicated, /*guests=*/true);
    }
    if (isIdempotent(reduction.op) && !loop.initial[k].empty()) {
      reduceAssigned(loop.site, *nodes, reduction, loop.initial[k]);
      continue;
    }
    reduceAmong(loop.site, *nodes, reduction);
    if (!loop.initial[k].empty()) combine(reduction, loop.initial[k].data());
  }
  closeLoop();
}

void xmp_rt_loop_leave(const int* depth) {
  while (std::ssize(openLoops()) >= *depth) closeLoop();
}

void xmp_rt_unowned_iteration(const xmp_rt_site* site, xmp_rt_index index) {
  fail(site,
       fmt::format("no executing node owns this loop's index {}: it lies outside the template, or outside "
                   "the enclosing task or loop iteration",
                   index));
}
