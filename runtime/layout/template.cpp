#include "layout/template.h"

namespace xmp {
namespace {

Index blockSize(const Template& layout, int axis) {
  const auto& [range, gridAxis] = layout.axes[axis];
  return std::max<Index>(1, ceilDiv(range.size(), layout.grid.extents[gridAxis]));
}

std::vector<int> coordinatesOf(const Template& layout, int axis, const Section& section) {
  std::vector<int> coordinates;
  const Interval candidates = layout.owners(axis, section.range);
  for (auto coordinate = static_cast<int>(candidates.begin); coordinate < candidates.end; ++coordinate) {
    const Interval part = layout.block(axis, coordinate).intersect(section.range);
    const Index first =
        section.range.begin + (ceilDiv(part.begin - section.range.begin, section.step) * section.step);
    if (part.contains(first)) coordinates.push_back(coordinate);
  }
  return coordinates;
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
  const auto& [range, gridAxis] = axes[axis];
  return gridAxis < 0 ? range : block(axis, grid.coordinates(rank)[gridAxis]);
}

Interval Template::block(int axis, int coordinate) const {
  const Index size = blockSize(*this, axis);
  return Interval{0, size}.shift(axes[axis].range.begin + (coordinate * size)).intersect(axes[axis].range);
}

Interval Template::owners(int axis, Interval indices) const {
  const Interval inside = indices.intersect(axes[axis].range).shift(-axes[axis].range.begin);
  const Index size = blockSize(*this, axis);
  return inside.empty() ? Interval{} : Interval{inside.begin / size, ceilDiv(inside.end, size)};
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
