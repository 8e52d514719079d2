#pragma once

#include "host/device_loop.h"

namespace xmp {

/// C that continues a condition with `&&`, and tests what a kernel assumes but only the run can tell. Where a
/// test fails, the loop runs in order. Empty if the kernel assumes nothing.
std::string assumptionsText(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                            const DeviceKernel& kernel, const LoweringChoices& choices);

}  // namespace xmp
