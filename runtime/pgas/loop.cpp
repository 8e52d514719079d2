#include "pgas/loop.h"

#include "base/messages.h"
#include "base/reduction.h"
#include "layout/margins.h"
#include "pgas/mapping/space.h"

namespace xmp {
namespace {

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

bool ownsFixedSubscripts(const Loop& loop) {
  bool owns = loop.on.space->grid.holds(world::rank());
  for (int axis = 0; axis < std::ssize(loop.on.space->axes); ++axis) {
    if (!isFixed(loop.on.subscripts[axis])) continue;
    const Index index = sectionOf(loop.site, loop.on, axis).range.begin;
    if (!reachable(loop, axis).contains(index)) refuseUnowned(loop.site, index);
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

/// By number, of the reductions that share bytes with an earlier one, whose result will overwrite those.
std::map<size_t, std::vector<char>> overlappedValuesOf(std::span<const xmp_rt_reduction> reductions) {
  const auto spanOf = [](const xmp_rt_reduction& each) { return addressesOf(each.data, bytesOf(each)); };
  std::map<size_t, std::vector<char>> values;
  for (size_t k = 1; k < reductions.size(); ++k)
    if (std::ranges::any_of(reductions.first(k),
                            [&](const auto& each) { return spanOf(each).overlaps(spanOf(reductions[k])); }))
      values[k] = valueOf(reductions[k]);
  return values;
}

}  // namespace

unsigned Loop::place(const xmp_rt_reference& reference) {
  on = reference;
  requireDeclared(site, on.space);
  requireFixed(site, *on.space);
  const bool takesPart = ownsFixedSubscripts(*this);
  for (int axis = 0; axis < std::ssize(on.space->axes); ++axis) {
    if (on.subscripts[axis].kind != XMP_RT_INDEX) continue;
    requireWholeCycle(site, *this, axis);
    windows[axis] = windowOf(*this, axis, takesPart);
  }
  return gridAxesWhere(on,
                       [](const xmp_rt_subscript& subscript, int) { return subscript.kind != XMP_RT_OWN; });
}

void Loop::startReductions(Coherence& memory) {
  for (const xmp_rt_reduction& reduction : reductions) {
    memory.acquire(addressesOf(reduction.data, bytesOf(reduction)), XMP_RT_WRITE);
    initial.push_back(isIdempotent(reduction.op) ? std::vector<char>() : valueOf(reduction));
  }
  for (const xmp_rt_reduction& reduction : reductions)
    if (!isIdempotent(reduction.op)) clear(reduction);
}

void Loop::mayAssign(int reduction) {
  if (reduction < std::ssize(initial) && initial[reduction].empty())
    initial[reduction] = valueOf(reductions[reduction]);
}

void Loop::reshape(int kind, std::span<const xmp_rt_widening> axes) {
  reshaped.assign(axes.begin(), axes.end());
  Box own;
  Box widened;
  for (const auto& [axis, from, to, step, below, above, unbound] : reshaped) {
    const xmp_rt_window& window = windows[axis];
    xmp_rt_first(site, window, from, to, step);
    const Index last = from + ((xmp_rt_trips(from, to, step) - 1) * step);
    const Interval all = step > 0 ? Interval{from, last + 1} : Interval{last, from + 1};
    const Interval owned{window.first, window.last + 1};
    own.push_back(owned.intersect(all));
    widened.push_back(expanded(owned, all, below, above, unbound != 0));
  }
  if (kind != XMP_RT_EXPAND) boxes = marginOf(own, widened);
  if (kind != XMP_RT_MARGIN) boxes.insert(boxes.begin(), widened);
}

bool Loop::advance() {
  if (nextBox == boxes.size()) return false;
  auto side = boxes[nextBox++].begin();
  for (const auto& [axis, from, to, step, below, above, unbound] : reshaped) {
    const auto [begin, end] = *side++;
    // The box's first value that is a whole number of steps from the loop's own first.
    const Index edge = step > 0 ? begin : end - 1;
    const Index start = edge + ((((from - edge) % step) + step) % step);
    windows[axis] = {begin, end - 1, -XMP_RT_FAR, XMP_RT_FAR, {}, start, step > 0 ? end - 1 : begin};
  }
  return true;
}

void Loop::finish(Coherence& memory, Collectives& collectives) {
  if (lastWriters) {
    collectives.meet(site, *executing);
    lastWriters->settle(*executing);
  }
  const std::map<size_t, std::vector<char>> ownParts = overlappedValuesOf(reductions);
  for (size_t k = 0; k < reductions.size(); ++k) {
    const xmp_rt_reduction& reduction = reductions[k];
    if (ownParts.contains(k)) std::ranges::copy(ownParts.at(k), static_cast<char*>(reduction.data));
    const NodeSet* nodes = executing;
    if (on.space != nullptr) {
      // Nodes that differ only where the subscript is `*` ran the same iterations.
      const unsigned replicated = gridAxesWhere(on, [&](const xmp_rt_subscript& subscript, int axis) {
        return subscript.kind == XMP_RT_OWN && (reduction.nested_axes >> axis & 1U) == 0;
      });
      nodes = &inLineWithThisNode(*nodes, on.space->grid, replicated, /*guests=*/true);
    }
    if (const auto extreme = ordered.find(k); extreme != ordered.end()) {
      extreme->second.reduce(memory, collectives, *nodes, windows);
      continue;
    }
    if (const auto extreme = forgetful.find(k); extreme != forgetful.end()) {
      extreme->second.reduce(site, collectives, *nodes);
      continue;
    }
    if (isIdempotent(reduction.op) && !initial[k].empty()) {
      collectives.reduceAssigned(site, *nodes, reduction, initial[k]);
      continue;
    }
    collectives.reduce(site, *nodes, reduction);
    if (!initial[k].empty()) combine(reduction, initial[k].data());
  }
}

void refuseUnowned(const xmp_rt_site* site, Index index) {
  fail(site,
       "no executing node owns this loop's index {}: it lies outside the template, or outside "
       "the enclosing task or loop iteration",
       index);
}

}  // namespace xmp
