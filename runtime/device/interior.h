#pragma once

#include "device/shadows.h"
#include "device/surveyor.h"

namespace xmp {

/// Cuts a request's iterations into tiles. The first reads no shadow that is under way, and the others are
/// the strips around it. Empty if there is no such first tile.
std::vector<Tile> peelInterior(const Surveyor& surveyor, const xmp_rt_launch& request,
                               const Shadows& shadows);

/// Those of a share's iterations that need no transfer to its memory, if they are at least its middle half.
std::optional<Interval> heldInterior(const Surveyor& surveyor, const Residency& residency, const Share& share,
                                     Memories memory);

}  // namespace xmp
