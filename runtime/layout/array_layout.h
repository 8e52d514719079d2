#pragma once

#include "layout/template.h"

namespace xmp {

/// How far a shadow reaches on each side of a node's block.
struct Width {
  Index below = 0;
  Index above = 0;
  bool periodic = false;
  bool full = false;
  bool isNone() const { return below == 0 && above == 0 && !full; }
  auto operator<=>(const Width&) const = default;
};

/// Where the elements and shadows of an aligned array are.
struct ArrayLayout {
  struct Axis {
    Index extent = 0;
    int templateAxis = -1;  ///< -1: not aligned.
    Index offset = 0;       ///< Element i goes with template index i + offset.
    Width shadow;
    bool operator==(const Axis&) const = default;
  };
  Template with;
  std::vector<Axis> axes;

  /// -1 if the axis is not distributed.
  int gridAxis(int axis) const;
  bool isCyclic(int axis) const {
    return gridAxis(axis) >= 0 && with.axes[axes[axis].templateAxis].cycle != 0;
  }
  /// Whether it is cyclic with a full shadow, the only kind that it can have. Every node then stores all of
  /// it under the global indices.
  bool isGathered(int axis) const { return isCyclic(axis) && axes[axis].shadow.full; }
  /// A node's indices of a cyclic axis.
  xmp_rt_cycle cycleOf(int axis, int rank) const;
  /// The number under which a node stores an index that it owns. The methods below give such numbers.
  Index storedIndex(int axis, int rank, Index index) const {
    return isCyclic(axis) && !isGathered(axis) ? xmp_rt_own(cycleOf(axis, rank), index) : index;
  }
  /// Of a gathered axis, only bounds: all of it.
  Interval owned(int axis, int rank) const;
  /// The same, but on any cyclic axis they count the node's own indices.
  Interval ownNumbers(int axis, int rank) const;
  /// Moves coordinates in the grid to those of the owner of an element's index on one axis.
  void followOwner(int axis, Index index, std::vector<int>& coordinates) const {
    if (gridAxis(axis) >= 0)
      coordinates[gridAxis(axis)] = with.ownerOf(axes[axis].templateAxis, index + axes[axis].offset).first;
  }
  /// The owned indices and a shadow of this width. Only a periodic one passes the array's ends.
  Interval reach(int axis, int rank, Width width) const;
  /// What a node keeps in memory, in C order.
  Box stored(int rank) const;
  bool operator==(const ArrayLayout&) const = default;
};

}  // namespace xmp
