#pragma once

#include "analysis/changes.h"
#include "rewrite/loops/device_kernel.h"

namespace xmp {

/// A loop whose launch rests on no test.
struct KernelLoop {
  const Placed& placed;
  const std::vector<NestLoop>& nest;
  const DeviceKernel& kernel;
};

/// Whether the runtime may hold a loop back to run it in one pass with the next: both only stream through
/// memory, and the host code between their launches uses no memory that an array could hold.
bool mayRunTogether(const Escapes& escapes, const KernelLoop& first, const KernelLoop& second);

}  // namespace xmp
