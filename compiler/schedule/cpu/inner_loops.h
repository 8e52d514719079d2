#pragma once

#include "ir/walk.h"

/// What the estimate and the next compiler are told about the loops that no schedule changes.
namespace xmp::ir {

/// Before a schedule: how long they are, and which are not to be unrolled.
void markInnerLoops(Block& body);

/// After it: the sums of narrow integers, whose order makes no difference, are to be vectorised.
void markIntegerSums(Block& body);

}  // namespace xmp::ir
