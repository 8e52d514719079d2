#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// PoCL keeps the private memory of a whole group on one stack.
bool needsSmallGroups(const Block& body);

/// One thread for each iteration of the independent `loops`, or for a few, with neighbouring threads on
/// neighbouring elements.
GpuSchedule inGpuGrid(Kernel& kernel, std::vector<Stmt*> loops);

}  // namespace xmp::ir
