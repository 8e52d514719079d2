#include "layout/move_plan.h"

#include <map>

namespace xmp {
namespace {

constexpr int kFree = -1;

std::vector<int> sectionsOf(const MoveSide& side) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(side.slices); ++axis)
    if (side.slices[axis].isSection) axes.push_back(axis);
  return axes;
}

/// Who owns the `position`th index of a slice, and the position at which that ends. Anyone, if `axis` is -1.
std::pair<int, Index> ownerAt(const MoveSide& side, int axis, Index position) {
  if (axis < 0 || side.layout.gridAxis(axis) < 0) return {kFree, XMP_RT_FAR};
  const Slice& slice = side.slices[axis];
  const ArrayLayout::Axis& aligned = side.layout.axes[axis];
  const auto [coordinate, end] =
      side.layout.with.ownerOf(aligned.templateAxis, slice.first + (position * slice.step) + aligned.offset);
  return {coordinate, ceilDiv(end - aligned.offset - slice.first, slice.step)};
}

/// The positions along one pair of axes that this node holds, by the other side's owner.
std::map<int, std::vector<Slice>> piecesOf(const MoveSide& mine, int axis, const MoveSide& theirs,
                                           int theirAxis, int rank) {
  std::map<int, std::vector<Slice>> pieces;
  const Index count = axis >= 0 ? mine.slices[axis].count : theirs.slices[theirAxis].count;
  const int gridAxis = axis >= 0 ? mine.layout.gridAxis(axis) : -1;
  const int self = gridAxis >= 0 ? mine.layout.with.grid.coordinates(rank)[gridAxis] : kFree;
  for (Index position = 0; position < count;) {
    const auto [owner, myEnd] = ownerAt(mine, axis, position);
    const auto [peer, theirEnd] = ownerAt(theirs, theirAxis, position);
    const Index end = std::min({count, myEnd, owner == self ? theirEnd : myEnd});
    if (owner == self) {
      std::vector<Slice>& some = pieces[peer];
      if (axis >= 0) {
        const Slice& slice = mine.slices[axis];
        some.push_back({mine.layout.storedIndex(axis, rank, slice.first + (position * slice.step)),
                        end - position, slice.step});
      }
    }
    position = end;
  }
  return pieces;
}

struct Route {
  std::vector<int> coordinates;  ///< In the other side's grid.
  std::vector<std::vector<Slice>> pieces;
};

std::vector<Route> routesOf(const MoveSide& mine, const MoveSide& theirs, int rank) {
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
                             {mine.slices.size(), std::vector<Slice>()}}};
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
  std::vector<int> coordinates = array.with.grid.coordinates(first);
  const std::vector<int> others = array.with.grid.coordinates(second);
  for (int axis = 0; axis < std::ssize(array.axes); ++axis)
    if (array.gridAxis(axis) >= 0) coordinates[array.gridAxis(axis)] = others[array.gridAxis(axis)];
  return coordinates == others;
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
  for (const auto& [first, count, step, isSection] : move.pieces[axis]) {
    const Index begin = address + ((first - stored[axis].begin) * pitch);
    if (axis + 1 == stored.size()) {
      append(pattern, step == 1 || count == 1 ? Strided{begin, count * pitch}
                                              : Strided{begin, pitch, count, step * pitch});
      continue;
    }
    for (Index at = 0; at < count; ++at)
      addAxes(pattern, stored, move, axis + 1, pitch, begin + (at * step * pitch));
  }
}

}  // namespace

MovePlan planMove(const MoveSide& to, const MoveSide& from, int rank) {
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
    std::vector<int> peers{0};
    for (size_t axis = 0; axis < targets.extents.size(); ++axis) {
      std::vector<int> refined;
      for (const int outer : peers)
        for (int coordinate = 0; coordinate < targets.extents[axis]; ++coordinate)
          if (route.coordinates[axis] == kFree || route.coordinates[axis] == coordinate)
            refined.push_back((outer * targets.extents[axis]) + coordinate);
      peers = std::move(refined);
    }
    for (const int peer : peers)
      if (areInLine(from.layout, rank, peer)) plan.sends.push_back({peer, route.pieces});
  }
  return plan;
}

Pattern patternOf(const Box& stored, const Move& move, Index elementBytes, Index address) {
  Index bytes = elementBytes;
  for (const Interval axis : stored) bytes *= axis.size();
  Pattern pattern;
  addAxes(pattern, stored, move, 0, bytes, address);
  return pattern;
}

}  // namespace xmp
