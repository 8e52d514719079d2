#pragma once

#include <map>

#include "layout/interval.h"

namespace xmp::blocks {

/// Intervals that do not overlap: from each one's start to its end.
using Ends = std::map<Index, Index>;

/// The one that holds an address, or an empty one.
inline Interval around(const Ends& ends, Index address) {
  const auto next = ends.upper_bound(address);
  if (next == ends.begin() || std::prev(next)->second <= address) return {};
  return {std::prev(next)->first, std::prev(next)->second};
}

}  // namespace xmp::blocks
