// Footprints: the bytes that some iterations may use. They may be too large, but never too small.
#pragma once

#include <span>

#include "abi.h"
#include "base/interval.h"

namespace xmp {

/// Addresses that a share of a loop may use through one of the loop's arrays.
struct Run {
  Interval bytes;
  int array = 0;
  xmp_rt_use use = XMP_RT_READ;

  bool written() const { return use != XMP_RT_READ; }
};
using Footprint = std::vector<Run>;

/// An array's pointer, and the addresses known to lie within its object.
struct ArrayBounds {
  Index pointer = 0;
  Interval object;
};

/// The bounds of an object whose extent is unknown.
inline constexpr Interval kAnywhere{-XMP_RT_FAR, XMP_RT_FAR};

/// Sorts runs, and joins those of one array and one use that adjoin.
Footprint merged(Footprint runs);
/// Of merged runs: cuts what is overwritten out of the other writes.
Footprint withOverwrites(Footprint runs);
/// Turns a kernel's touches into addresses, merging runs of one array and one use that adjoin.
/// What is overwritten is cut out of the other writes.
Footprint placeTouches(std::span<const xmp_rt_touch> touches, std::span<const ArrayBounds> arrays);

inline Index bytesIn(const Footprint& footprint) {
  Index bytes = 0;
  for (const Run& run : footprint) bytes += run.bytes.size();
  return bytes;
}
/// False if the run reaches so far that it cannot be an object's.
bool isBounded(const Run& run);
/// Whether some byte is written in both footprints.
bool writesMeet(const Footprint& first, const Footprint& second);
/// Whether some byte is written through one array and used through another.
bool arraysOverlap(const Footprint& footprint);

}  // namespace xmp
