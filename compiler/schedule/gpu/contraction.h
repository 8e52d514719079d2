#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// Gives each thread a tile of a contraction in registers, and stages the operands in shared memory. `nest`
/// holds the independent loops with invariant bounds. Empty unless its last two are a contraction.
std::optional<GpuSchedule> inGpuTiles(Kernel& kernel, const std::vector<Stmt*>& nest);

}  // namespace xmp::ir
