#include "layout/halo_plan.h"

namespace xmp {
namespace {

/// The ranks in line with `rank` along an axis whose blocks come within `width` of `indices`.
std::vector<int> peersNear(const ArrayLayout& array, int axis, int rank, Interval indices, Width width) {
  const int gridAxis = array.gridAxis(axis);
  if (gridAxis < 0) return {rank};
  const Index margin = std::max(width.below, width.above);
  const ArrayLayout::Axis& aligned = array.axes[axis];
  const Interval range = width.full ? Interval{0, array.with.grid.extents[gridAxis]}
                                    : array.with.owners(aligned.templateAxis,
                                                        indices.widen(margin, margin).shift(aligned.offset));
  std::vector<int> peers;
  auto coordinates = array.with.grid.coordinates(rank);
  for (Index coordinate = range.begin; coordinate < range.end; ++coordinate) {
    coordinates[gridAxis] = static_cast<int>(coordinate);
    peers.push_back(array.with.grid.rank(coordinates));
  }
  return peers;
}

HaloPhase planAxis(const ArrayLayout& array, int axis, Width width, const Box& others, int rank) {
  HaloPhase phase;
  const auto add = [&](std::vector<HaloMessage>& messages, int peer, int tag, Interval indices) {
    Box box = others;
    box[axis] = indices;
    if (std::ranges::none_of(box, &Interval::empty)) messages.push_back({peer, tag, std::move(box)});
  };
  const Index extent = array.axes[axis].extent;
  const Interval owned = array.owned(axis, rank);
  const Interval wanted = array.reach(axis, rank, width);
  const Index turns = width.periodic && extent > 0 ? ceilDiv(std::max(width.below, width.above), extent) : 0;
  for (Index turn = -turns; turn <= turns; ++turn) {
    const Index shift = turn * extent;  // From an element's index to its shadow's.
    const auto tag = static_cast<int>(turn + turns);
    for (const int peer : peersNear(array, axis, rank, wanted.shift(-shift), width))
      if (peer != rank || turn != 0)
        add(phase.receives, peer, tag, array.owned(axis, peer).shift(shift).intersect(wanted));
    for (const int peer : peersNear(array, axis, rank, owned.shift(shift), width))
      if (peer != rank || turn != 0)
        add(phase.sends, peer, tag, array.reach(axis, peer, width).shift(-shift).intersect(owned));
  }
  return phase;
}

}  // namespace

std::vector<HaloPhase> planHalo(const ArrayLayout& array, const std::vector<Width>& widths, bool orthogonal,
                                int rank) {
  Box current;
  for (int axis = 0; axis < std::ssize(widths); ++axis) current.push_back(array.owned(axis, rank));
  std::vector<HaloPhase> phases;
  for (int axis = 0; axis < std::ssize(widths); ++axis) {
    HaloPhase phase = planAxis(array, axis, widths[axis], current, rank);
    if (!phase.sends.empty() || !phase.receives.empty()) phases.push_back(std::move(phase));
    if (!orthogonal) current[axis] = array.reach(axis, rank, widths[axis]);
  }
  return phases;
}

Interval flatHull(const Box& stored, const Box& box) {
  Index first = 0;
  Index last = 0;
  for (size_t axis = 0; axis < box.size(); ++axis) {
    first = (first * stored[axis].size()) + box[axis].begin - stored[axis].begin;
    last = (last * stored[axis].size()) + box[axis].end - 1 - stored[axis].begin;
  }
  return {first, last + 1};
}

}  // namespace xmp
