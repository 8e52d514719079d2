#pragma once

#include "host/device_loop.h"

namespace xmp {

/// For `--check`: the statement that tells the runtime, before a launch, the types of the launch's arrays,
/// and what becomes of each outer variable that the loop assigns. `reductions` is C for the loop's list of
/// them.
std::string watchText(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                      const DeviceKernel& kernel, const std::string& reductions);

}  // namespace xmp
