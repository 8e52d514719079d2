#pragma once

#include <functional>

#include "layout/array_layout.h"
#include "layout/strided.h"

namespace xmp {

/// `count` indices from `first`, by `step`.
struct Slice {
  Index first = 0, count = 1, step = 1;
  bool isSection = false;  ///< Otherwise it is one subscript.

  Index at(Index position) const { return first + (position * step); }
  Slice reversed() const { return {at(count - 1), count, -step, isSection}; }
  bool operator==(const Slice&) const = default;
};

/// One side of a gmove. Its sections pair with the other side's, in order. A source may have none.
struct MoveSide {
  ArrayLayout layout;
  std::vector<Slice> slices;
  bool operator==(const MoveSide&) const = default;
};

/// Ascending slices, and then the same again, `shift` further on, until they have come `times` times.
struct Repeat {
  std::vector<Slice> slices;
  Index times = 1, shift = 0;
};

/// The elements that go to one node, or come from it: every combination of some indices of each axis.
struct Move {
  int peer = 0;
  std::vector<std::vector<Repeat>> pieces;  ///< By axis, ascending, and numbered as this node stores them.

  /// How many indices of each axis.
  std::vector<Index> shape() const;
};

struct MovePlan {
  std::vector<Move> sends;
  std::vector<Move> receives;
  unsigned reversedAxes = 0;  ///< The source's axes that descend where the target's ascend.
};

/// One node's part of a gmove. Of the nodes that hold a replicated source, a receiver asks the one in line
/// with it. The cost grows with the node's peers and with the cycles' periods, not with the elements.
/// Of the nodes in the siblings of the target's grid, those for which `takesPart` holds get their copies too.
MovePlan planMove(const MoveSide& to, const MoveSide& from, int rank,
                  const std::function<bool(int)>& takesPart = {});

/// The ranks that hold some of a side's elements.
std::vector<int> holdersOf(const MoveSide& side);

/// The bytes of a move, in an array at `address` that holds `stored` in C order.
Pattern patternOf(const Box& stored, const Move& move, Index elementBytes, Index address);

/// Turns some axes of a packed move back to front.
void reverseAxes(std::span<char> packed, const std::vector<Index>& shape, unsigned axes);

}  // namespace xmp
