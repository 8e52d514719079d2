#pragma once

#include "layout/array_layout.h"

namespace xmp {

struct HaloMessage {
  int peer = 0;
  Box box;  ///< In the global indices of the node that holds the plan.
};

/// Corners come straight from their owners, so all the messages may travel at once.
/// Two nodes list the messages between them in the same order.
struct HaloPlan {
  std::vector<HaloMessage> sends;
  std::vector<HaloMessage> receives;
};

/// One node's part of a reflect. Its cost grows with the node's neighbours, not with the grid.
HaloPlan planHalo(const ArrayLayout& array, const std::vector<Width>& widths, bool orthogonal, int rank);

}  // namespace xmp
