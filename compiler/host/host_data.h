#pragma once

#include "host/mapping.h"

namespace xmp {

/// Makes the items' names in a `host_data`'s statement stand for their addresses on the device. `first` is C
/// for the first item's number.
void redirectItems(Unit& unit, const Placed& placed, const std::string& first);

}  // namespace xmp
