#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// A loop's body, changed so that lanes over `index` gather less. What an inner loop would gather again in
/// each of its iterations is loaded before it. Unless the body `isMasked`, the rows that an inner loop
/// sweeps, one for each lane, are transposed into a local array by an Effect.
Block withEarlyLoads(Kernel& kernel, const Block& body, const Variable* index, bool isMasked);

}  // namespace xmp::ir
