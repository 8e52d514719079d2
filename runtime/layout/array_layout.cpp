#include "layout/array_layout.h"

namespace xmp {

int ArrayLayout::gridAxis(int axis) const {
  return axes[axis].templateAxis < 0 ? -1 : with.axes[axes[axis].templateAxis].gridAxis;
}

xmp_rt_cycle ArrayLayout::cycleOf(int axis, int rank) const {
  xmp_rt_cycle cycle = with.cycleOf(axes[axis].templateAxis, rank);
  cycle.start -= axes[axis].offset;
  return cycle;
}

Interval ArrayLayout::owned(int axis, int rank) const { return reach(axis, rank, {}); }

Interval ArrayLayout::ownNumbers(int axis, int rank) const {
  if (!isGathered(axis) || !with.grid.holds(rank)) return owned(axis, rank);
  return {xmp_rt_own(cycleOf(axis, rank), 0), xmp_rt_own(cycleOf(axis, rank), axes[axis].extent)};
}

Interval ArrayLayout::reach(int axis, int rank, Width width) const {
  const Axis& aligned = axes[axis];
  if (!with.grid.holds(rank)) return {};
  if (isCyclic(axis)) return {storedIndex(axis, rank, 0), storedIndex(axis, rank, aligned.extent)};
  const Interval whole{0, aligned.extent};
  const Interval limit = width.periodic ? whole.widen(width.below, width.above) : whole;
  if (width.full || gridAxis(axis) < 0) return limit;
  // Widened before it is clipped: iterations just past the array's end may read its last elements.
  const Interval block = with.owned(aligned.templateAxis, rank).shift(-aligned.offset);
  const Interval result = block.widen(width.below, width.above).intersect(limit);
  return result.empty() ? Interval{} : result;
}

Box ArrayLayout::stored(int rank) const {
  Box box;
  for (int axis = 0; axis < std::ssize(axes); ++axis) {
    Width width = axes[axis].shadow;
    width.periodic = true;
    box.push_back(reach(axis, rank, width));
  }
  return box;
}

}  // namespace xmp
