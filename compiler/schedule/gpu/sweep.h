#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// For a sweep whose operands are the same for every iteration, as the other bodies are in an N-body problem:
/// a group of threads stages them in shared memory. `nest` holds the independent loops with invariant bounds.
/// Empty if threads share nothing that is worth it.
std::optional<GpuSchedule> withCommonOperands(Kernel& kernel, const std::vector<Stmt*>& nest);

}  // namespace xmp::ir
