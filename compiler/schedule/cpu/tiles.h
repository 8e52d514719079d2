#pragma once

#include "schedule/contraction.h"
#include "schedule/cpu/strips.h"

namespace xmp::ir {

/// A multiple of every tile's height.
inline constexpr long kTileRows = 24;
/// Operands are packed once for each block of this many rows.
inline constexpr long kBlockRows = 22 * kTileRows;

struct TiledLoops {
  Block
      preparation;  ///< Makes room, which later runs of the loops can use again if their bounds are the same.
  Block loops;
};

/// A contraction in register tiles and cache blocks, with its operands packed. Each iteration's sweep keeps
/// its order: between blocks of it, the kept variables wait in memory.
TiledLoops inCpuTiles(Kernel& kernel, Strips& strips, const Contraction& contraction);

}  // namespace xmp::ir
