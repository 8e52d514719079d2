#pragma once

#include "host/values.h"

namespace xmp {

/// Carries out a `nodes`, `template`, `distribute` or `template_fix` for one of its objects.
host::Code codeOf(const Placed& placed, const SpaceDeclaration& declared);

}  // namespace xmp
