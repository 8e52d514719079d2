#pragma once

#include "rewrite/loops/device_kernel.h"
#include "rewrite/loops/reductions.h"

namespace xmp {

/// The host code for what a kernel notes in reductions of its own: a NaN that makes its order matter, and a
/// subscript that it had to keep within the node's part.
struct KernelGuards {
  KernelGuards(const Loop& loop, const DeviceKernel& kernel, const ReductionList& own);

  host::Codes declarations;  ///< They must last as long as the loop's reductions.
  ReductionList reductions;  ///< All that the kernel has: the loop's `own`, and those.
  host::Codes after;         ///< The launch.
};

}  // namespace xmp
