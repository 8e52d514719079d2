#pragma once

#include "balance/dispenser.h"
#include "device/execution.h"

namespace xmp {

/// Runs a call in chunks, each worker taking the next for itself. Returns when all have stopped, with the
/// iterations that none could take.
std::vector<Interval> runInChunks(Execution& execution, const Plan& plan, Dispenser::Options options);

}  // namespace xmp
