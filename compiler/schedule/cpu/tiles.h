#pragma once

#include "schedule/contraction.h"
#include "schedule/cpu/strips.h"

namespace xmp::ir {

/// A multiple of every tile's height.
inline constexpr long kTileRows = 24;

/// A contraction in register tiles and cache blocks, with its operands packed. Each iteration's sweep keeps
/// its order: between blocks of it, the kept variables wait in memory.
Block inCpuTiles(Kernel& kernel, Strips& strips, const Contraction& contraction);

}  // namespace xmp::ir
