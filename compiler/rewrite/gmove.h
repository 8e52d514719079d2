#pragma once

#include "host/values.h"
#include "sema/gmove.h"

namespace xmp {

/// The call that carries out a `gmove` and its assignment.
host::Code codeOf(const Placed& placed, const Gmove& gmove);

}  // namespace xmp
