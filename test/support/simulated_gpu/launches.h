#pragma once

#include "grid.h"

namespace simulated_gpu {

/// A launch on the calling thread's device, with a copy of its arguments. Throws if an H100 would refuse it.
Launch checkedLaunch(const cudaKernelNodeParams& parameters);

}  // namespace simulated_gpu
