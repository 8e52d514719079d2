#pragma once

#include "host/nest.h"

namespace xmp {

/// A `break`, `return` or `goto` ends only this node's iterations of a plain `loop`. The other nodes still
/// wait for it in the loop's reductions, so this puts `ending`, the loop's last statements, before each jump
/// that would pass them. Throws UserError.
void rewriteEarlyExits(Unit& unit, const Placed& placed, const std::vector<NestLoop>& nest,
                       const std::string& ending);

}  // namespace xmp
