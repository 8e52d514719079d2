#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Whether some store to an array is no update of its own element, as in a swap or in a sum over neighbours.
/// Two subscripts may be equal without looking so, so one element and an operation count as an update.
bool mixesElements(const Block& body, const Variable& array);

}  // namespace xmp::ir
