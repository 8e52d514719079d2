#include "layout/move_plan.h"

#include <map>
#include <numeric>

namespace xmp {
namespace {

constexpr int kFree = -1;

std::vector<int> sectionsOf(const MoveSide& side) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(side.slices); ++axis)
    if (side.slices[axis].isSection) axes.push_back(axis);
  return axes;
}

/// One axis of one side, by position along its slice. With an `axis` of -1, anyone owns every position.
class Line {
 public:
  Line(const MoveSide& side, int axis, bool backward) : layout_(side.layout), axis_(axis) {
    if (axis >= 0) slice = backward ? side.slices[axis].reversed() : side.slices[axis];
  }

  bool isCyclic() const { return axis_ >= 0 && layout_.isCyclic(axis_); }
  int coordinateOf(int rank) const {
    return gridAxis() < 0 ? kFree : layout_.with.grid.coordinates(rank)[gridAxis()];
  }
  Index stored(int rank, Index position) const {
    return layout_.storedIndex(axis_, rank, slice.at(position));
  }

  /// After how many positions a cycle's owners repeat.
  Index period() const {
    const Index indices = isCyclic() ? layout_.cycleOf(axis_, 0).period : 1;
    return indices / std::gcd(indices, slice.step);
  }

  /// Who owns a position, and the position at which that ends.
  std::pair<int, Index> ownerAt(Index position) const {
    if (gridAxis() < 0) return {kFree, XMP_RT_FAR};
    const auto& [extent, along, offset, shadow] = layout_.axes[axis_];
    const auto [coordinate, end] = layout_.with.ownerOf(along, slice.at(position) + offset);
    if (slice.step > 0) return {coordinate, ceilDiv(end - offset - slice.first, slice.step)};
    const Index begin =
        isCyclic() ? end - layout_.with.blockSize(along) : layout_.with.block(along, coordinate).begin;
    return {coordinate, ((slice.first + offset - begin) / -slice.step) + 1};
  }

  /// No earlier position of an ascending slice is this node's.
  Index firstOwned(int rank) const {
    if (gridAxis() < 0 || isCyclic()) return 0;
    const auto& [extent, along, offset, shadow] = layout_.axes[axis_];
    const Index begin = layout_.with.block(along, coordinateOf(rank)).begin - offset;
    return ceilDiv(std::max<Index>(begin - slice.first, 0), slice.step);
  }

  /// The first of these positions that a node owns of an ascending cycle, or their end.
  Index nextOwned(int rank, Interval positions) const {
    const Index last = slice.at(positions.end - 1);
    const Index index =
        xmp_rt_next(layout_.cycleOf(axis_, rank), slice.at(positions.begin), last, slice.step);
    return index > last ? positions.end : (index - slice.first) / slice.step;
  }

  Slice slice;

 private:
  int gridAxis() const { return axis_ < 0 ? -1 : layout_.gridAxis(axis_); }

  const ArrayLayout& layout_;
  int axis_;
};

Repeat simplified(Repeat repeat) {
  const Slice only = repeat.slices.front();
  if (repeat.slices.size() > 1 || repeat.times == 1) return repeat;
  if (only.count == 1) return {{{only.first, repeat.times, repeat.shift}}};
  return only.count * only.step == repeat.shift ? Repeat{{{only.first, only.count * repeat.times, only.step}}}
                                                : repeat;
}

/// The positions along one pair of axes that this node holds, by the other side's owner.
std::map<int, std::vector<Repeat>> piecesOf(const MoveSide& mySide, int axis, const MoveSide& theirSide,
                                            int theirAxis, int rank) {
  const bool backward = axis >= 0 && mySide.slices[axis].step < 0;
  const Line mine(mySide, axis, backward);
  const Line theirs(theirSide, theirAxis, backward);
  const Index count = (axis >= 0 ? mine : theirs).slice.count;
  const Index period = std::lcm(mine.period(), theirs.period());
  std::map<int, std::vector<Repeat>> pieces;

  const auto walk = [&](Interval positions, Index times) {
    std::map<int, std::vector<Slice>> slices;
    while (!positions.empty()) {
      if (mine.isCyclic()) positions.begin = mine.nextOwned(rank, positions);
      if (positions.empty()) break;
      const auto [peer, theirEnd] = theirs.ownerAt(positions.begin);
      const Index end = std::min({positions.end, mine.ownerAt(positions.begin).second, theirEnd});
      slices[peer].push_back(
          {axis >= 0 ? mine.stored(rank, positions.begin) : 0, end - positions.begin, mine.slice.step});
      positions.begin = end;
    }
    const Index shift = axis >= 0 ? mine.stored(rank, period) - mine.stored(rank, 0) : 0;
    for (auto& [peer, some] : slices) pieces[peer].push_back(simplified({std::move(some), times, shift}));
  };

  // Within a stretch, only cycles change owners.
  for (Interval stretch{0, mine.firstOwned(rank)}; stretch.end < count;) {
    stretch = {stretch.end, count};
    if (!mine.isCyclic()) {
      const auto [owner, end] = mine.ownerAt(stretch.begin);
      stretch.end = std::min(stretch.end, end);
      if (owner != mine.coordinateOf(rank)) break;
    }
    if (!theirs.isCyclic()) stretch.end = std::min(stretch.end, theirs.ownerAt(stretch.begin).second);
    const Index times = mine.isCyclic() || theirs.isCyclic() ? stretch.size() / period : 0;
    if (times > 0) walk({stretch.begin, stretch.begin + period}, times);
    walk({stretch.begin + (times * period), stretch.end}, 1);
  }
  return pieces;
}

struct Route {
  std::vector<int> coordinates;  ///< In the other side's grid.
  std::vector<std::vector<Repeat>> pieces;
};

std::vector<Route> routesOf(const MoveSide& mine, const MoveSide& theirs, int rank) {
  if (!mine.layout.with.grid.holds(rank)) return {};
  std::vector<std::pair<int, int>> pairs;
  const std::vector<int> mySections = sectionsOf(mine);
  const std::vector<int> theirSections = sectionsOf(theirs);
  for (size_t at = 0; at < std::max(mySections.size(), theirSections.size()); ++at)
    pairs.emplace_back(at < mySections.size() ? mySections[at] : -1,
                       at < theirSections.size() ? theirSections[at] : -1);
  for (int axis = 0; axis < std::ssize(mine.slices); ++axis)
    if (!mine.slices[axis].isSection) pairs.emplace_back(axis, -1);
  for (int axis = 0; axis < std::ssize(theirs.slices); ++axis)
    if (!theirs.slices[axis].isSection) pairs.emplace_back(-1, axis);

  std::vector<Route> routes{{std::vector(theirs.layout.with.grid.extents.size(), kFree),
                             {mine.slices.size(), std::vector<Repeat>()}}};
  for (const auto& [axis, theirAxis] : pairs) {
    std::vector<Route> longer;
    for (const auto& [peer, pieces] : piecesOf(mine, axis, theirs, theirAxis, rank))
      for (const Route& route : routes) {
        Route& next = longer.emplace_back(route);
        if (peer != kFree) next.coordinates[theirs.layout.gridAxis(theirAxis)] = peer;
        if (axis >= 0) next.pieces[axis] = pieces;
      }
    routes = std::move(longer);
  }
  return routes;
}

/// Whether two nodes agree on the grid axes along which an array is replicated.
bool areInLine(const ArrayLayout& array, int first, int second) {
  const Siblings* siblings = array.with.grid.siblings;
  if (siblings != nullptr && siblings->byRank[first] != siblings->byRank[second]) return false;
  std::vector<int> coordinates = array.with.grid.coordinates(first);
  const std::vector<int> others = array.with.grid.coordinates(second);
  for (int axis = 0; axis < std::ssize(array.axes); ++axis)
    if (array.gridAxis(axis) >= 0) coordinates[array.gridAxis(axis)] = others[array.gridAxis(axis)];
  return coordinates == others;
}

/// The ranks at these coordinates of a grid, and those at the same places in its siblings that take part.
std::vector<int> receiversAt(const Grid& grid, const std::vector<std::vector<int>>& coordinates,
                             const std::function<bool(int)>& takesPart) {
  std::vector<int> ranks = grid.ranks(coordinates);
  if (grid.siblings == nullptr || !takesPart) return ranks;
  const std::vector<int> positions = Grid{grid.extents}.ranks(coordinates);
  for (const std::vector<int>& members : grid.siblings->members)
    for (const int position : positions)
      if (!grid.holds(members[position]) && takesPart(members[position])) ranks.push_back(members[position]);
  return ranks;
}

void append(Pattern& pattern, const Strided& line) {
  Strided* last = pattern.empty() ? nullptr : &pattern.back();
  const bool isPlain = last != nullptr && line.isContiguous();
  if (isPlain && last->isContiguous() && last->hull().end == line.begin) {
    *last = {last->begin, last->width + line.width};
  } else if (isPlain && last->width == line.width &&
             (last->rows == 1 || line.begin == last->begin + (last->rows * last->rowPitch))) {
    *last = {last->begin, last->width, last->rows + 1, (line.begin - last->begin) / last->rows};
  } else {
    pattern.push_back(line);
  }
}

void addAxes(Pattern& pattern, const Box& stored, const Move& move, size_t axis, Index pitch, Index address) {
  if (axis == stored.size()) return append(pattern, {address, pitch});
  pitch /= stored[axis].size();
  const bool isLast = axis + 1 == stored.size();
  const auto add = [&](const Slice& slice, Index start) {
    const auto& [first, count, step, isSection] = slice;
    const Index begin = start + (first * pitch);
    if (isLast)
      return append(pattern, step == 1 || count == 1 ? Strided{begin, count * pitch}
                                                     : Strided{begin, pitch, count, step * pitch});
    for (Index at = 0; at < count; ++at)
      addAxes(pattern, stored, move, axis + 1, pitch, begin + (at * step * pitch));
  };
  address -= stored[axis].begin * pitch;
  for (const auto& [slices, times, shift] : move.pieces[axis]) {
    if (isLast && times > 1 && slices.size() == 1 && slices[0].step == 1) {
      pattern.push_back({address + (slices[0].first * pitch), slices[0].count * pitch, times, shift * pitch});
      continue;
    }
    for (Index time = 0; time < times; ++time)
      for (const Slice& slice : slices) add(slice, address + (time * shift * pitch));
  }
}

}  // namespace

std::vector<Index> Move::shape() const {
  std::vector<Index> counts;
  for (const std::vector<Repeat>& axis : pieces) {
    counts.push_back(0);
    for (const Repeat& repeat : axis)
      for (const Slice& slice : repeat.slices) counts.back() += repeat.times * slice.count;
  }
  return counts;
}

MovePlan planMove(const MoveSide& to, const MoveSide& from, int rank,
                  const std::function<bool(int)>& takesPart) {
  MovePlan plan;
  const Grid& sources = from.layout.with.grid;
  const std::vector<int> own = sources.coordinates(rank);
  for (Route& route : routesOf(to, from, rank)) {
    for (size_t axis = 0; axis < own.size(); ++axis)
      if (route.coordinates[axis] == kFree) route.coordinates[axis] = own[axis];
    plan.receives.push_back({sources.rank(route.coordinates), std::move(route.pieces)});
  }
  const Grid& targets = to.layout.with.grid;
  for (const Route& route : routesOf(from, to, rank)) {
    std::vector<std::vector<int>> coordinates;
    for (size_t axis = 0; axis < targets.extents.size(); ++axis) {
      const bool isFree = route.coordinates[axis] == kFree;
      std::vector<int>& some = coordinates.emplace_back(isFree ? targets.extents[axis] : 1);
      std::iota(some.begin(), some.end(), isFree ? 0 : route.coordinates[axis]);
    }
    for (const int peer : receiversAt(targets, coordinates, takesPart))
      if (areInLine(from.layout, rank, peer)) plan.sends.push_back({peer, route.pieces});
  }
  const std::vector<int> paired = sectionsOf(to);
  auto other = paired.begin();
  for (const int axis : sectionsOf(from))
    if ((from.slices[axis].step < 0) != (to.slices[*other++].step < 0)) plan.reversedAxes |= 1U << axis;
  return plan;
}

std::vector<int> holdersOf(const MoveSide& side) {
  std::vector<Section> sections;
  for (const Template::Axis& axis : side.layout.with.axes) sections.push_back({axis.range});
  for (size_t axis = 0; axis < side.slices.size(); ++axis) {
    const Slice slice = side.slices[axis].step > 0 ? side.slices[axis] : side.slices[axis].reversed();
    const ArrayLayout::Axis& aligned = side.layout.axes[axis];
    if (slice.count == 0) return {};
    if (aligned.templateAxis >= 0)
      sections[aligned.templateAxis] = {
          Interval{slice.first, slice.at(slice.count - 1) + 1}.shift(aligned.offset), slice.step};
  }
  return ownersOf(side.layout.with, sections, 0);
}

void reverseAxes(std::span<char> packed, const std::vector<Index>& shape, unsigned axes) {
  Index whole = std::ssize(packed);
  for (size_t axis = 0; axes >> axis != 0; whole /= shape[axis++]) {
    const Index part = whole / shape[axis];
    for (Index start = 0; (axes >> axis & 1U) != 0 && start < std::ssize(packed); start += whole)
      for (char *low = &packed[start], *high = low + whole - part; low < high; low += part, high -= part)
        std::swap_ranges(low, low + part, high);
  }
}

Pattern patternOf(const Box& stored, const Move& move, Index elementBytes, Index address) {
  Pattern pattern;
  addAxes(pattern, stored, move, 0, elementBytes * volumeOf(stored), address);
  return pattern;
}

}  // namespace xmp
