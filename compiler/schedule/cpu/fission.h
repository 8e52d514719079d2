#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Splits an inner loop that works out costly terms, and then adds or compares them in order. For each
/// stretch of its iterations, an independent loop stores the terms in a line of scratch, and a second loop
/// takes them in. Empty if the loop is not of that kind. Different arrays must not overlap.
Block withTermsApart(Kernel& kernel, const Stmt& loop);

}  // namespace xmp::ir
