#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Names the product in each `sum += a * b` of an inner loop, so that it is not fused. Each turn then waits
/// only for an addition, which many processors finish sooner.
Block withSumsUnfused(Kernel& kernel, Block body);

}  // namespace xmp::ir
