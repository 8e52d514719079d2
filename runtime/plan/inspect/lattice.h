#pragma once

#include <algorithm>
#include <numeric>

#include "base/interval.h"
#include "footprint.hpp"

namespace xmp {

/// `address + count * scale`, where either may be beyond all bounds.
inline Index moved(Index address, Index count, Index scale) {
  if (std::abs(address) >= XMP_RT_FAR) return address;
  return static_cast<Index>(
      std::clamp<__int128>(address + (__int128{count} * scale * (std::abs(count) >= XMP_RT_FAR ? 2 : 1)),
                           -XMP_RT_FAR, XMP_RT_FAR));
}

/// The addresses, or offsets, from `low` to `high` that are a multiple of `stride` away from `anchor`.
struct Lattice {
  Index low = 0, high = 0, anchor = 0, stride = 0;

  /// Adds `scale` times each of these counts, of which there must be some.
  void move(Range count, Index scale) {
    const bool isFixed = count.low == count.high && count.bounded();
    low = moved(low, scale < 0 ? count.high : count.low, scale);
    high = moved(high, scale < 0 ? count.low : count.high, scale);
    if (isFixed) anchor = moved(anchor, count.low, scale);
    if (!isFixed) stride = std::gcd(stride, scale);
  }
  /// Drops those from `end` on. False if none is left.
  bool keepBefore(Index end) {
    if (end <= low) return false;
    if (end <= high && end < XMP_RT_FAR) high = firstFrom(end) - std::max<Index>(stride, 1);
    return low <= high;
  }
  /// The first of them from a place on, if there is one. That must not be before `low`.
  Index firstFrom(Index place) const {
    return stride <= 1 ? place : place + ((((anchor - place) % stride) + stride) % stride);
  }

  bool operator==(const Lattice&) const = default;
};

}  // namespace xmp
