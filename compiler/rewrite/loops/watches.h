#pragma once

#include "rewrite/loops/device_kernel.h"
#include "rewrite/loops/reductions.h"

namespace xmp {

/// For `--check`: tells the runtime, before a launch, the types of the launch's arrays, and what becomes of
/// each outer variable that the loop assigns.
host::Code watchOf(const Loop& loop, const DeviceKernel& kernel, const ReductionList& reductions);

}  // namespace xmp
