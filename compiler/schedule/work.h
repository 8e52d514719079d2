#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// As estimateCost(), for one iteration of the shared loop, but as a formula of its index and the Values.
/// Null if that is a constant. It is safe to evaluate for any of them.
Expr workFormulaOf(const Kernel& kernel);

}  // namespace xmp::ir
