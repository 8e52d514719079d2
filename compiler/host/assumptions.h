#pragma once

#include "host/device_loop.h"

namespace xmp {

/// What a kernel assumes, but only the run can tell.
Assumptions assumptionsOf(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                          const DeviceKernel& kernel, const LoweringChoices& choices);

}  // namespace xmp
