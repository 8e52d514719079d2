#include "layout/halo_plan.h"

namespace xmp {
namespace {

/// One axis of a message.
struct Leg {
  int coordinate = 0;  ///< The peer's, if the axis is distributed.
  Interval indices;
  bool isShadow = false;
};

/// The coordinates whose blocks along an axis come within `width` of `indices`.
Interval coordinatesNear(const ArrayLayout& array, int axis, Interval indices, Width width) {
  const Index margin = std::max(width.below, width.above);
  const ArrayLayout::Axis& aligned = array.axes[axis];
  if (width.full) return {0, array.with.grid.extents[array.gridAxis(axis)]};
  return array.with.owners(aligned.templateAxis, indices.widen(margin, margin).shift(aligned.offset));
}

std::vector<Leg> legsOf(const ArrayLayout& array, int axis, Width width, int rank, bool sending) {
  const int gridAxis = array.gridAxis(axis);
  const Index extent = array.axes[axis].extent;
  const Interval mine = sending ? array.owned(axis, rank) : array.reach(axis, rank, width);
  const Index turns = width.periodic && extent > 0 ? ceilDiv(std::max(width.below, width.above), extent) : 0;
  std::vector<int> coordinates = array.with.grid.coordinates(rank);
  std::vector<Leg> legs;
  if (array.isCyclic(axis)) return mine.empty() ? legs : std::vector<Leg>{{coordinates[gridAxis], mine}};
  for (Index turn = -turns; turn <= turns; ++turn) {
    const Index shift = (sending ? -turn : turn) * extent;  // From the peer's indices to this node's.
    const Interval near =
        gridAxis < 0 ? Interval{0, 1} : coordinatesNear(array, axis, mine.shift(-shift), width);
    for (auto coordinate = static_cast<int>(near.begin); coordinate < near.end; ++coordinate) {
      if (gridAxis >= 0) coordinates[gridAxis] = coordinate;
      const int peer = array.with.grid.rank(coordinates);
      const Interval theirs = sending ? array.reach(axis, peer, width) : array.owned(axis, peer);
      const Interval both = theirs.shift(shift).intersect(mine);
      if (!both.empty()) legs.push_back({coordinate, both, peer != rank || turn != 0});
    }
  }
  return legs;
}

/// Widens a node's own indices over the shadows on the sides that a reflect leaves alone. Its messages along
/// other axes then carry what earlier reflects have put there, so corners arrive one axis at a time too.
void carryShadows(std::vector<Leg>& legs, Interval stored, Width width) {
  for (Leg& leg : legs) {
    if (leg.isShadow || width.full) continue;
    if (width.below == 0) leg.indices.begin = stored.begin;
    if (width.above == 0) leg.indices.end = stored.end;
  }
}

std::vector<HaloMessage> messagesOf(const ArrayLayout& array, const std::vector<Width>& widths,
                                    bool orthogonal, int rank, bool sending) {
  struct Route {
    std::vector<int> coordinates;
    Box box{};
    int shadows = 0;
  };
  const Box stored = array.stored(rank);
  std::vector<Route> routes{{array.with.grid.coordinates(rank)}};
  for (int axis = 0; axis < std::ssize(widths); ++axis) {
    std::vector<Leg> legs = legsOf(array, axis, widths[axis], rank, sending);
    if (!orthogonal) carryShadows(legs, stored[axis], widths[axis]);
    std::vector<Route> longer;
    for (const Route& route : routes)
      for (const Leg& leg : legs) {
        if (orthogonal && leg.isShadow && route.shadows > 0) continue;
        Route& next = longer.emplace_back(route);
        if (array.gridAxis(axis) >= 0) next.coordinates[array.gridAxis(axis)] = leg.coordinate;
        next.box.push_back(leg.indices);
        next.shadows += leg.isShadow ? 1 : 0;
      }
    routes = std::move(longer);
  }
  std::vector<HaloMessage> messages;
  for (const Route& route : routes)
    if (route.shadows > 0) messages.push_back({array.with.grid.rank(route.coordinates), route.box});
  return messages;
}

}  // namespace

HaloPlan planHalo(const ArrayLayout& array, const std::vector<Width>& widths, bool orthogonal, int rank) {
  if (!array.with.grid.holds(rank)) return {};
  return {messagesOf(array, widths, orthogonal, rank, true),
          messagesOf(array, widths, orthogonal, rank, false)};
}

}  // namespace xmp
