#pragma once

#include "schedule/schedule.h"

namespace xmp::ir {

/// For iterations that each read along a row of their own, as in the product of a sparse or a dense matrix
/// with a vector. A group of threads fetches a piece of each of its rows into shared memory, with
/// neighbouring threads on neighbouring elements. Each then works through its own piece, in order. `nest`
/// holds the independent loops with invariant bounds. Empty if there are no such rows.
std::optional<GpuSchedule> withRowsStaged(Kernel& kernel, const std::vector<Stmt*>& nest);

}  // namespace xmp::ir
