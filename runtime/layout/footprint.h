#pragma once

#include <span>

#include "abi.h"
#include "layout/interval.h"

namespace xmp {

/// Addresses that a share of a loop may use through one of the loop's arrays.
struct Run {
  Interval bytes;
  int array = 0;
  bool written = false;
};
using Footprint = std::vector<Run>;

/// An array's pointer, and the addresses known to lie within its object.
struct ArrayBounds {
  Index pointer = 0;
  Interval object;
};

/// The bounds of an object whose extent is unknown.
inline constexpr Interval kAnywhere{-XMP_RT_FAR, XMP_RT_FAR};

/// Turns a survey's touches into addresses, merging runs of one array that adjoin.
Footprint placeTouches(std::span<const xmp_rt_touch> touches, std::span<const ArrayBounds> arrays);

/// False if a run reaches so far that it cannot be an object's.
bool isBounded(const Footprint& footprint);
/// Whether some byte is written in one footprint and written, or merely used, in the other.
bool writesMeetWrites(const Footprint& first, const Footprint& second);
bool writesMeetUses(const Footprint& writer, const Footprint& user);
/// Whether some byte is written through one array and used through another.
bool arraysOverlap(const Footprint& footprint);

}  // namespace xmp
