#pragma once

#include "host/mapping.h"

namespace xmp {

/// The call that carries out a `gmove` and its assignment. Throws UserError.
std::string gmoveText(Unit& unit, const Mapping& mapping, const Placed& placed);

}  // namespace xmp
