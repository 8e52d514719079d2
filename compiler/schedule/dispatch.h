#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// Puts the body of a kernel that steals in a loop that runs one task a turn: a spawned call, or some of the
/// iterations.
Block inDispatchLoop(Kernel& kernel, Block body);

/// What that loop does, for a schedule's summary.
std::string describeStealing(const Kernel& kernel);

}  // namespace xmp::ir
