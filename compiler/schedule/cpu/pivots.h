#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Makes independent loops of the innermost ones that update an array in place, as through a pivot's row.
/// Such a loop is split where it overwrites an element that all its iterations read. If it also reads the
/// array at a distance that is not known, a test of that chooses between the split loop and the loop as
/// written.
void splitAtPivots(Kernel& kernel, Block& body);

}  // namespace xmp::ir
