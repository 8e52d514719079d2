#pragma once

#include "interface.h"

namespace simulated_gpu {

struct Kernel {
  const void* function = nullptr;
  const char* name = nullptr;
  Binder* bind = nullptr;
  int mostThreads = 0;  ///< 0 without launch bounds.
};

/// The kernel that a program launches by this address. Throws if it was not built for the simulator.
Kernel kernelAt(const void* address);

}  // namespace simulated_gpu
