#pragma once

#include "layout/array_layout.h"

namespace xmp {

struct HaloMessage {
  int peer = 0;
  int tag = 0;  ///< Tells apart the messages between one pair of nodes in one phase.
  Box box;      ///< In the global indices of the node that holds the plan.
};

/// Messages that may travel together. Corners arrive by way of earlier phases.
struct HaloPhase {
  std::vector<HaloMessage> sends;
  std::vector<HaloMessage> receives;
};

/// One node's part of a reflect. Its cost grows with the node's neighbours, not with the grid.
std::vector<HaloPhase> planHalo(const ArrayLayout& array, const std::vector<Width>& widths, bool orthogonal,
                                int rank);

/// The smallest run of elements, counted from the start of `stored`, that holds `box`.
Interval flatHull(const Box& stored, const Box& box);

}  // namespace xmp
