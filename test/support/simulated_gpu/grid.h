#pragma once

#include "interface.h"

namespace simulated_gpu {

struct Launch {
  const char* name = nullptr;
  Body body;
  dim3 grid, block;
  int device = 0;
};

/// Runs every thread of a launch as a fiber of the calling thread. A few blocks run at a time, and neither
/// blocks nor threads go in the order of their numbers. Throws an Error if a thread faults.
void runGrid(const Launch& launch);

}  // namespace simulated_gpu
