#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Whether only timing can tell that a body in lanes pays: its lanes take turns at memory, wait for each
/// other's loops, or suit its integers badly. With calls of libm in lanes it does pay, and would round
/// differently without them.
bool isDoubtful(const Block& vector);

/// Runs the iterations in stretches, each by the one of two forms that race.hpp chooses.
Block racing(Kernel& kernel, Block inLanes, Block plain);

}  // namespace xmp::ir
