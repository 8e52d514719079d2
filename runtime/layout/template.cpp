#include "layout/template.h"

#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace xmp {
namespace {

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
  return section.descending ? std::vector(coordinates.rbegin(), coordinates.rend())
                            : std::vector(coordinates.begin(), coordinates.end());
}

/// The largest factor of `nodes` that leaves no less for each of the other `parts`.
int evenFactor(Index nodes, Index parts) {
  auto factor = static_cast<int>(std::lround(std::pow(nodes, 1.0 / static_cast<double>(parts))));
  while (nodes % factor != 0 || std::pow(factor, parts) > static_cast<double>(nodes)) --factor;
  return factor;
}

}  // namespace

std::optional<Grid> Grid::fit(const std::vector<std::optional<Index>>& shape, int nodes) {
  Index rest = nodes;
  for (const auto& extent : shape) {
    if (extent.value_or(1) < 1 || rest % extent.value_or(1) != 0) return std::nullopt;
    rest /= extent.value_or(1);
  }
  Index absent = std::ranges::count(shape, std::optional<Index>());
  if (rest != 1 && absent == 0) return std::nullopt;
  Grid grid{std::vector<int>(shape.size())};
  for (auto axis = shape.size(); axis-- > 0;) {
    grid.extents[axis] = static_cast<int>(shape[axis] ? *shape[axis] : evenFactor(rest, absent--));
    if (!shape[axis]) rest /= grid.extents[axis];
  }
  return grid;
}

void Grid::seat(const std::vector<int>& ranks) {
  if (std::ranges::is_sorted(ranks) && ranks.back() + 1 == std::ssize(ranks)) return;
  members = ranks;
  for (int position = 0; position < std::ssize(ranks); ++position) positions[ranks[position]] = position;
}

Grid Grid::seenFrom(int rank) const {
  if (siblings == nullptr) return *this;
  Grid sibling{extents, {}, {}, true, siblings};
  sibling.seat(siblings->members[siblings->byRank[rank]]);
  return sibling;
}

int Grid::size() const { return std::reduce(extents.begin(), extents.end(), 1, std::multiplies()); }

std::vector<int> Grid::coordinates(int rank) const {
  int position = positions.contains(rank) ? positions.at(rank) : rank;
  std::vector<int> result(extents.size());
  for (auto axis = extents.size(); axis-- > 0; position /= extents[axis])
    result[axis] = position % extents[axis];
  return result;
}

int Grid::rank(const std::vector<int>& coordinates) const {
  int position = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis)
    position = (position * extents[axis]) + coordinates[axis];
  return members.empty() ? position : members[position];
}

std::vector<int> Grid::ranks(const std::vector<std::vector<int>>& coordinates) const {
  std::vector<int> found{0};
  for (size_t axis = 0; axis < extents.size(); ++axis)
    for (const int outer : std::exchange(found, {}))
      for (const int coordinate : coordinates[axis]) found.push_back((outer * extents[axis]) + coordinate);
  if (!members.empty())
    for (int& position : found) position = members[position];
  return found;
}

Interval Template::owned(int axis, int rank) const {
  const int gridAxis = axes[axis].gridAxis;
  if (!grid.holds(rank)) return {};
  return gridAxis < 0 ? axes[axis].range : block(axis, grid.coordinates(rank)[gridAxis]);
}

Index Template::blockSize(int axis) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  return cycle != 0 ? cycle
                    : std::max<Index>(1, ceilDiv(range.size(), gridAxis < 0 ? 1 : grid.extents[gridAxis]));
}

Interval Template::block(int axis, int coordinate) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  if (cycle != 0) return range;
  const Index size = blockSize(axis);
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
  const Index size = blockSize(axis);
  return {distance / size % grid.extents[gridAxis], range.begin + (((distance / size) + 1) * size)};
}

xmp_rt_cycle Template::cycleOf(int axis, int rank) const {
  const auto& [range, gridAxis, cycle, ends] = axes[axis];
  return {range.begin, cycle * grid.extents[gridAxis], cycle * grid.coordinates(rank)[gridAxis], cycle};
}

std::vector<int> ownersOf(const Template& layout, const std::vector<Section>& sections, int rank) {
  std::vector<std::vector<int>> coordinates(layout.grid.extents.size());
  for (int axis = 0; axis < std::ssize(layout.axes); ++axis) {
    const Section& section = sections[axis];
    const int gridAxis = layout.axes[axis].gridAxis;
    if (section.own ? !layout.grid.holds(rank) : section.range.empty()) return {};
    if (gridAxis >= 0)
      coordinates[gridAxis] = section.own ? std::vector{layout.grid.coordinates(rank)[gridAxis]}
                                          : coordinatesOf(layout, axis, section);
  }
  return layout.grid.ranks(coordinates);
}

}  // namespace xmp
