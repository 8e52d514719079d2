#pragma once

#include "host/device_loop.h"

namespace xmp {

/// Statements for a device loop that nodes share as host code, by which its temporaries and indices get the
/// values that the serial loop leaves.
struct LastWriters {
  std::string before, eachIteration, after;
};

/// Also has the assignments tell of themselves. `kernel` is the one for which the host code stands in, or
/// null.
LastWriters followLastWriters(Unit& unit, const Mapping& mapping, const Placed& placed,
                              const std::vector<NestLoop>& nest, const DeviceKernel* kernel,
                              bool isWholeProgram);

}  // namespace xmp
