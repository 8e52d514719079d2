#include "layout/indirect/record_map.h"

namespace xmp {

RecordMap::RecordMap(const ArrayLayout& layout, int axes, int rank)
    : layout_(&layout), coordinates_(layout.with.grid.coordinates(rank)) {
  const Box box = layout.stored(rank);
  for (int axis = 0; axis < std::ssize(box); ++axis) {
    if (axis >= axes) {
      elements_ *= layout.axes[axis].extent;
      continue;
    }
    const bool isDealt = layout.isCyclic(axis) && !layout.isGathered(axis);
    axes_.push_back({box[axis].begin, box[axis].size(), layout.axes[axis].extent,
                     isDealt ? layout.cycleOf(axis, rank) : xmp_rt_cycle{}});
    stored_ *= box[axis].size();
  }
}

bool RecordMap::findOwnSlots(const Index* subscripts, std::span<int> slots) const {
  if (axes() != 1 || axes_[0].cycle.period != 0) return false;
  const size_t lower = axes_[0].lower;
  const size_t last = axes_[0].held - 1;
  size_t signs = 0;
  for (int& slot : slots) {
    const size_t own = *subscripts++ - lower;
    signs |= own | (last - own);
    slot = static_cast<int>(own);
  }
  return static_cast<Index>(signs) >= 0;
}

Index RecordMap::keyOf(const Index* subscripts, Index span) const {
  const auto reaching = [&](Index further) {
    Index key = 0;
    for (int axis = 0; axis < axes(); ++axis)
      key = xmp_rt_key(key, subscripts[axis] + (axis + 1 == axes() ? further : 0), axes_[axis].whole, axis);
    return key;
  };
  const Index first = reaching(0);
  return span == 1 || first < 0 ? first : std::min(first, reaching(span - 1));
}

std::array<Index, XMP_RT_MAX_RANK> RecordMap::subscriptsOf(Index key) const {
  std::array<Index, XMP_RT_MAX_RANK> subscripts{};
  for (int axis = axes() - 1; axis > 0; --axis) {
    subscripts[axis] = key % axes_[axis].whole;
    key /= axes_[axis].whole;
  }
  subscripts[0] = key;
  return subscripts;
}

int RecordMap::ownerOf(Index key) const {
  const auto subscripts = subscriptsOf(key);
  for (int axis = 0; axis < axes(); ++axis) layout_->followOwner(axis, subscripts[axis], coordinates_);
  return layout_->with.grid.rank(coordinates_);
}

}  // namespace xmp
