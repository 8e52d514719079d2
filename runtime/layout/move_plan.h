#pragma once

#include "layout/array_layout.h"
#include "layout/strided.h"

namespace xmp {

/// `count` indices from `first`, ascending by `step`.
struct Slice {
  Index first = 0, count = 1, step = 1;
  bool isSection = false;  ///< Otherwise it is one subscript.
};

/// One side of a gmove. Its sections pair with the other side's, in order. A source may have none.
struct MoveSide {
  ArrayLayout layout;
  std::vector<Slice> slices;
};

/// The elements that go to one node, or come from it: every combination of some indices of each axis.
struct Move {
  int peer = 0;
  std::vector<std::vector<Slice>> pieces;  ///< By axis, numbered as this node stores them.
};

struct MovePlan {
  std::vector<Move> sends;
  std::vector<Move> receives;
};

/// One node's part of a gmove. Of the nodes that hold a replicated source, a receiver asks the one in line
/// with it.
MovePlan planMove(const MoveSide& to, const MoveSide& from, int rank);

/// The bytes of a move, in an array at `address` that holds `stored` in C order.
Pattern patternOf(const Box& stored, const Move& move, Index elementBytes, Index address);

}  // namespace xmp
