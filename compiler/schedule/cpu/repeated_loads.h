#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Names the loads that a test makes and what it chooses makes again, as in `a[i] < m ? a[i] : m`. In lanes,
/// the second would need a mask.
Block withRepeatedLoadsNamed(Kernel& kernel, Block body);

}  // namespace xmp::ir
