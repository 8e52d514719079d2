#pragma once

#include "host/nest.h"

namespace xmp {

/// Reports the uses of arrays under a loop's `on` that plainly reach what the node does not hold.
void checkOwnership(Unit& unit, const Mapping& mapping, const Placed& placed,
                    const std::vector<NestLoop>& nest);

}  // namespace xmp
