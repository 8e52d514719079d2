#pragma once

#include "host/mapping.h"

namespace xmp {

/// Rewrites an executable directive other than a loop. Throws UserError.
void rewriteExecutable(Unit& unit, const Mapping& mapping, const Placed& placed);

}  // namespace xmp
