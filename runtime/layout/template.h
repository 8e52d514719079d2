// Node grids and templates: who owns which indices. The asking rank is always an argument.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "abi.h"
#include "base/interval.h"

namespace xmp {

/// The grids that the nodes have under one name, when a `*` gives each node its own row or column.
struct Siblings {
  std::vector<std::vector<int>> members;  ///< Of each grid.
  std::vector<int> byRank;                ///< Which of them each node means by the name.
  auto operator<=>(const Siblings&) const = default;
};

/// Nodes in a rectangle, in C order.
struct Grid {
  std::vector<int> extents;
  std::vector<int> members{};          ///< Their ranks. Empty: 0, 1, 2...
  std::map<int, int> positions{};      ///< The inverse of `members`.
  bool hasSiblings = false;            ///< The other nodes have grids of their own under the same name.
  const Siblings* siblings = nullptr;  ///< Those, and this one. Equal ones have one address.

  /// Absent extents share what remains, as evenly as they can. Empty unless the shape holds exactly `nodes`.
  static std::optional<Grid> fit(const std::vector<std::optional<Index>>& shape, int nodes);
  /// Makes these ranks the members.
  void seat(const std::vector<int>& ranks);
  /// The grid that a node means by this one's name.
  Grid seenFrom(int rank) const;
  int size() const;
  bool holds(int rank) const { return members.empty() ? rank < size() : positions.contains(rank); }
  /// For a node outside the grid, those of the member that serves it.
  std::vector<int> coordinates(int rank) const;
  int rank(const std::vector<int>& coordinates) const;
  /// The ranks at every combination of these coordinates, in C order.
  std::vector<int> ranks(const std::vector<std::vector<int>>& coordinates) const;
  bool operator==(const Grid&) const = default;
};

/// An index space whose dimensions are whole, or cut into blocks that are dealt over a grid.
struct Template {
  struct Axis {
    Interval range;
    int gridAxis = -1;          ///< -1: not distributed.
    Index cycle = 0;            ///< If not 0, blocks of this size are dealt round and round.
    std::vector<Index> ends{};  ///< Of each block, counted from the range's start. Empty: equal blocks.
    bool operator==(const Axis&) const = default;
  };
  std::vector<Axis> axes;
  Grid grid;

  /// On a cyclic axis, this, block() and owners() give bounds: the whole range, and all the coordinates.
  Interval owned(int axis, int rank) const;
  /// Of a block or a turn, unless the blocks are unequal.
  Index blockSize(int axis) const;
  /// What the nodes at one coordinate of a distributed axis own.
  Interval block(int axis, int coordinate) const;
  /// The coordinates that own some of `indices` on a distributed axis.
  Interval owners(int axis, Interval indices) const;
  /// The coordinate that owns an index of a distributed axis, and the end of that block.
  std::pair<int, Index> ownerOf(int axis, Index index) const;
  /// A node's indices of a cyclic axis.
  xmp_rt_cycle cycleOf(int axis, int rank) const;
  bool operator==(const Template&) const = default;
};

/// Indices of one template dimension, or, if `own`, whatever the asking node holds of it.
struct Section {
  Interval range;
  Index step = 1;
  bool own = false;
  bool descending = false;
};

/// The ranks that own some element of the sections, as seen from `rank`, in the sections' order.
std::vector<int> ownersOf(const Template& layout, const std::vector<Section>& sections, int rank);

}  // namespace xmp
