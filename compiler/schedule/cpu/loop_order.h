#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Makes the loop that sweeps memory in order the innermost of the rectangular nest that a body is. If some
/// array is still crossed by columns, as in a transposition, that loop runs in strips whose lines stay in the
/// cache until the next row needs them.
void orderForCache(Kernel& kernel, Block& body);

}  // namespace xmp::ir
