#pragma once

#include "ir/walk.h"

/// Both take the body of an independent loop, once it is in lanes.
namespace xmp::ir {

/// Shuffles each vector that starts between two others out of those. A load that crosses a cache line takes
/// the place of two, so loads set a light stencil's pace. A heavy one would lose by the further instructions.
Block withMiddlesShuffled(Block vector);

/// Moves out the loads that all iterations make of one element, in an array that they write elsewhere.
/// Returns those, which may run only if the loop does.
Block takeCommonLoads(Kernel& kernel, Block& vector, const Variable* index);

}  // namespace xmp::ir
