#pragma once

#include "host/liveness.h"
#include "host/nest.h"

namespace xmp {

/// For a distributed loop that runs as host code: reports each outer scalar that it leaves different on every
/// node and that is read afterward. That is an error for a device loop. A plain loop's may be combined by
/// hand.
void checkSharedScalars(Unit& unit, Liveness& liveness, const Placed& placed,
                        const std::vector<NestLoop>& nest);

}  // namespace xmp
