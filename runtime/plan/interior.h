// Which iterations can start before their neighbours' data has arrived. Nothing here moves data.
#pragma once

#include "memory/shadows.h"
#include "plan/footprint_analysis.h"

namespace xmp {

/// Cuts a request's iterations into tiles. The first reads no shadow that is under way, and the others are
/// the strips around it. Empty if there is no such first tile.
std::vector<Tile> peelInterior(const FootprintAnalysis& footprints, const xmp_rt_launch& request,
                               const Shadows& shadows);

/// Those of a share's iterations that need no transfer to its memory, if they are at least its middle half.
/// What is left at either end is nothing, or at least `leastEdge` iterations.
std::optional<Interval> heldInterior(const FootprintAnalysis& footprints, const Residency& residency,
                                     const Share& share, Memories memory, Index leastEdge);

}  // namespace xmp
