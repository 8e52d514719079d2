#pragma once

#include "host/mapping.h"

namespace xmp {

/// Writes the code of the declarative directives, and takes the distributed arrays' storage away.
///
/// `double a[N][M]` becomes a pointer that only carries the type. Each function that uses `a` declares a
/// local `a` that points to where element [0][0] would be, so subscripts stay global and need no edit, in
/// macros either.
void rewriteDeclarations(Unit& unit, const Mapping& mapping);

}  // namespace xmp
