#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// The first read of a variable that may see a value from before the block. Null if there is none.
Expr exposedRead(const Block& block, const Variable* variable);

}  // namespace xmp::ir
