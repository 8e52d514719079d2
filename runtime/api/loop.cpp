// The `on` clause of loops: which iterations a node runs, and the reductions among nodes.
#include <fmt/core.h>

#include <array>

#include "api/process.h"
#include "api/space.h"
#include "comm/world.h"
#include "core/messages.h"
#include "core/reduction.h"

using namespace xmp;

namespace {

struct Loop {
  const xmp_rt_reference* on = nullptr;
  const NodeSet* executing = nullptr;
  std::span<const xmp_rt_reduction> reductions;
  std::array<xmp_rt_window, XMP_RT_MAX_RANK> windows{};
  std::vector<std::vector<char>> initial;  ///< For each reduction, its value before the loop.
};

std::vector<Loop>& openLoops() {
  static auto& loops = *new std::vector<Loop>;
  return loops;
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
  const Template& space = *loop.on->space;
  if (loop.executing == &NodeSet::everyone()) return space.axes[axis].range;
  Interval hull;
  for (const int rank : loop.executing->ranks()) hull = hull.hull(space.owned(axis, rank));
  return hull;
}

/// Bounds cannot tell which indices of a cycle the executing nodes own, so they must own them all.
void requireWholeCycle(const xmp_rt_site* site, const Loop& loop, int axis) {
  const Template& space = *loop.on->space;
  const int gridAxis = space.axes[axis].gridAxis;
  if (space.axes[axis].cycle == 0 || loop.executing == &NodeSet::everyone()) return;
  const unsigned others = ((1U << space.grid.extents.size()) - 1) & ~(1U << gridAxis);
  if (inLineWithThisNode(*loop.executing, space.grid, others).size() != space.grid.extents[gridAxis])
    fail(site,
         "a loop over a cyclic dimension needs all of its nodes, but some are outside the enclosing task or "
         "loop iteration");
}

bool ownsFixedSubscripts(const xmp_rt_site* site, const Loop& loop) {
  bool owns = true;
  for (int axis = 0; axis < std::ssize(loop.on->space->axes); ++axis) {
    if (!isFixed(loop.on->subscripts[axis])) continue;
    const Index index = sectionOf(site, *loop.on, axis).range.begin;
    if (!reachable(loop, axis).contains(index)) xmp_rt_unowned_iteration(site, index);
    const Template& space = *loop.on->space;
    const int gridAxis = space.axes[axis].gridAxis;
    owns &=
        gridAxis < 0 || space.ownerOf(axis, index).first == space.grid.coordinates(world::rank())[gridAxis];
  }
  return owns;
}

xmp_rt_window windowOf(const Loop& loop, int axis, bool takesPart) {
  const Index offset = loop.on->subscripts[axis].first;
  const Interval all = reachable(loop, axis).shift(-offset);
  Interval mine = loop.on->space->owned(axis, world::rank()).shift(-offset);
  if (!takesPart || mine.empty()) mine = {1, 1};
  xmp_rt_cycle cycle{};
  if (loop.on->space->axes[axis].cycle != 0) cycle = loop.on->space->cycleOf(axis, world::rank());
  cycle.start -= offset;
  return {mine.begin, mine.end - 1, all.begin, all.end - 1, cycle};
}

}  // namespace

void xmp_rt_loop_begin(const xmp_rt_site* site, const xmp_rt_reference* on, int count,
                       const xmp_rt_reduction* reductions) {
  Process& process = Process::at(site);
  Loop& loop =
      openLoops().emplace_back(Loop{on, &process.executing.nodes(), std::span(reductions, count), {}, {}});
  const bool takesPart = ownsFixedSubscripts(site, loop);
  for (int axis = 0; axis < std::ssize(on->space->axes); ++axis) {
    if (on->subscripts[axis].kind != XMP_RT_INDEX) continue;
    requireWholeCycle(site, loop, axis);
    loop.windows[axis] = windowOf(loop, axis, takesPart);
  }
  for (const xmp_rt_reduction& reduction : loop.reductions) {
    process.node().useOnHost(addressesOf(reduction.data, bytesOf(reduction)), XMP_RT_WRITE);
    auto& initial = loop.initial.emplace_back();
    if (isIdempotent(reduction.op)) continue;
    initial.assign(static_cast<char*>(reduction.data),
                   static_cast<char*>(reduction.data) + bytesOf(reduction));
    clear(reduction);
  }
  process.executing.enterLoop(on->space->grid, gridAxesWhere(*on, [](const xmp_rt_subscript& subscript, int) {
                                return subscript.kind != XMP_RT_OWN;
                              }));
}

xmp_rt_window xmp_rt_loop_window(int axis) { return openLoops().back().windows[axis]; }

void xmp_rt_loop_end() {
  Process::get().executing.leave();
  const Loop& loop = openLoops().back();
  for (size_t k = 0; k < loop.reductions.size(); ++k) {
    const xmp_rt_reduction& reduction = loop.reductions[k];
    // Nodes that differ only where the subscript is `*` ran the same iterations.
    const unsigned replicated = gridAxesWhere(*loop.on, [&](const xmp_rt_subscript& subscript, int axis) {
      return subscript.kind == XMP_RT_OWN && (reduction.nested_axes >> axis & 1U) == 0;
    });
    const NodeSet& nodes = inLineWithThisNode(*loop.executing, loop.on->space->grid, replicated);
    Process::get().communicate({reduction.data, bytesOf(reduction), reduction.label}, XMP_RT_WRITE,
                               nodes.size() > 1);
    nodes.reduce(reduction);
    if (!loop.initial[k].empty()) combine(reduction, loop.initial[k].data());
  }
  openLoops().pop_back();
}

void xmp_rt_unowned_iteration(const xmp_rt_site* site, xmp_rt_index index) {
  fail(site,
       fmt::format("no executing node owns this loop's index {}: it lies outside the template, or outside "
                   "the enclosing task or loop iteration",
                   index));
}
