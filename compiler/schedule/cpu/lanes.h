#pragma once

#include "schedule/cpu/accumulators.h"

namespace xmp::ir {

Expr splat(Expr value);
Expr laneOf(Expr lanes, Expr lane);

/// Whether iterations of a loop with this body can run in lockstep.
bool allowsLockstep(const Block& body);

/// A loop's body that runs the `laneCount` iterations from `index` on at once, in SIMD lanes, or those of
/// them that `mask` holds, which must be some. Each iteration does its own operations in their own order.
/// What has no vector form runs lane by lane, so it never fails.
Block inLanes(Kernel& kernel, Accumulators& accumulators, const Block& body, Variable* index,
              const Expr& laneCount, const Expr& mask = nullptr);

}  // namespace xmp::ir
