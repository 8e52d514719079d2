// Orders the iterations of a chain of loops so that each finds in the cache what the one before has left.
#pragma once

#include <functional>

#include "layout/footprint.h"

namespace xmp {

/// One loop of a chain. Its own iterations are independent.
struct ChainedLoop {
  Index count = 0;
  Index height = 1;                                ///< The most iterations of a tile.
  std::function<Footprint(Interval)> footprintOf;  ///< Any thread may call it.
};

struct ChainTile {
  size_t loop = 0;
  Interval iterations;
};

/// Of each loop, the part of one worker's share that needs no other iteration of an earlier loop to have run
/// first, as a stencil's rows shrink by one from loop to loop. So all workers can run theirs at once, and
/// what lies between them can follow, one loop after another.
std::vector<Interval> trapezoidOf(std::span<const ChainedLoop> loops, int worker, int workers);

/// Cuts a trapezoid into waves. A wave has a tile of each loop, which lags behind the earlier loops as far as
/// the footprints require. Run in this order, the tiles give what the loops give in theirs.
std::vector<ChainTile> wavesThrough(std::span<const ChainedLoop> loops, std::span<const Interval> trapezoid);

}  // namespace xmp
