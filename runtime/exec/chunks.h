#pragma once

#include "balance/chunk_scheduler.h"
#include "exec/execution.h"

namespace xmp {

/// Runs a call in chunks, each worker taking the next for itself. The devices must have been placed. Returns
/// when all have stopped, with the iterations that none could take.
std::vector<Interval> runInChunks(Execution& execution, const Plan& plan, ChunkScheduler::Options options);

}  // namespace xmp
