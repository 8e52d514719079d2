#include "layout/template.h"

#include <numeric>
#include <set>

namespace xmp {
namespace {

Index blockSize(const Template& layout, int axis) {
  const Template::Axis& each = layout.axes[axis];
  return std::max<Index>(1, ceilDiv(each.range.size(), layout.grid.extents[each.gridAxis]));
}

std::vector<int> coordinatesOf(const Template& layout, int axis, const Section& section) {
  // A cycle's owners repeat once the section has come round to the same place in it.
  const Index period = layout.axes[axis].cycle * layout.grid.extents[layout.axes[axis].gridAxis];
  const Index last = period == 0
                         ? section.range.end
                         : std::min(section.range.end, section.range.begin + std::lcm(period, section.step));
  std::set<int> coordinates;
  for (Index index = section.range.begin; index < last;) {
    const auto [coordinate, end] = layout.ownerOf(axis, index);
    coordinates.insert(coordinate);
    index += ceilDiv(end - index, section.step) * section.step;
  }
  return {coordinates.begin(), coordinates.end()};
}

}  // namespace

std::optional<Grid> Grid::fit(const std::vector<std::optional<Index>>& shape, int nodes) {
  Index rest = nodes;
  for (const auto& extent : shape) {
    if (extent.value_or(1) < 1 || rest % extent.value_or(1) != 0) return std::nullopt;
    rest /= extent.value_or(1);
  }
  if (rest != 1 && std::ranges::count(shape, std::optional<Index>()) == 0) return std::nullopt;
  Grid grid;
  for (const auto& extent : shape) grid.extents.push_back(static_cast<int>(extent.value_or(rest)));
  return grid;
}

std::vector<int> Grid::coordinates(int rank) const {
  std::vector<int> result(extents.size());
  for (auto axis = extents.size(); axis-- > 0; rank /= extents[axis]) result[axis] = rank % extents[axis];
  return result;
}

int Grid::rank(const std::vector<int>& coordinates) const {
  int result = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis) result = (result * extents[axis]) + coordinates[axis];
  return result;
}

Interval Template::owned(int axis, int rank) const {
  const int gridAxis = axes[axis].gridAxis;
  return gridAxis < 0 ? axes[axis].range : block(axis, grid.coordinates(rank)[gridAxis]);
}

Interval Template::block(int axis, int coordinate) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  if (cycle != 0) return range;
  const Index size = blockSize(*this, axis);
  const Interval part = ends.empty() ? Interval{0, size}.shift(coordinate * size)
                                     : Interval{coordinate == 0 ? 0 : ends[coordinate - 1], ends[coordinate]};
  return part.shift(range.begin).intersect(range);
}

Interval Template::owners(int axis, Interval indices) const {
  const Interval inside = indices.intersect(axes[axis].range);
  if (inside.empty()) return {};
  if (axes[axis].cycle != 0) return {0, grid.extents[axes[axis].gridAxis]};
  return {ownerOf(axis, inside.begin).first, ownerOf(axis, inside.end - 1).first + 1};
}

std::pair<int, Index> Template::ownerOf(int axis, Index index) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  const Index distance = index - range.begin;
  if (!ends.empty()) {
    const auto end = std::ranges::upper_bound(ends, distance);
    return {end - ends.begin(), range.begin + *end};
  }
  const Index size = cycle != 0 ? cycle : blockSize(*this, axis);
  return {distance / size % grid.extents[gridAxis], range.begin + (((distance / size) + 1) * size)};
}

xmp_rt_cycle Template::cycleOf(int axis, int rank) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  return {range.begin, cycle * grid.extents[gridAxis], cycle * grid.coordinates(rank)[gridAxis], cycle};
}

std::vector<int> ownersOf(const Template& layout, const std::vector<Section>& sections, int rank) {
  std::vector<int> ranks{0};
  for (int axis = 0; axis < std::ssize(layout.axes); ++axis) {
    const Section& section = sections[axis];
    const int gridAxis = layout.axes[axis].gridAxis;
    if (!section.own && section.range.empty()) return {};
    if (gridAxis < 0) continue;
    const auto coordinates = section.own ? std::vector{layout.grid.coordinates(rank)[gridAxis]}
                                         : coordinatesOf(layout, axis, section);
    std::vector<int> refined;
    for (const int outer : ranks)
      for (const int coordinate : coordinates)
        refined.push_back((outer * layout.grid.extents[gridAxis]) + coordinate);
    ranks = std::move(refined);
  }
  return ranks;
}

}  // namespace xmp
