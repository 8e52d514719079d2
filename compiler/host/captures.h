#pragma once

#include "host/mapping.h"

namespace xmp {

/// Makes lambdas capture the descriptors that their new text uses. One that a kernel reads gets its captures
/// spelled out, since only then are Clang and the host compiler sure to lay it out alike.
void rewriteCaptures(Unit& unit, const Mapping& mapping);

}  // namespace xmp
