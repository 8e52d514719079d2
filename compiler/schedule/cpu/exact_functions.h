#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// The functions of <math.h> whose last bit matters to a block: their results are rounded to integers or
/// tested for equality.
std::set<Op> exactFunctionsOf(const Block& body);

}  // namespace xmp::ir
