#pragma once

#include "backend/discovery.h"

namespace xmp {

/// A lender's CPU workers, as one device whose memory is the host's. They are pinned to `cores`, unless there
/// are none. `isComputing` must last, and is set while they run a kernel.
Device describeCpu(int threads, std::vector<int> cores, Index memoryBytes, std::atomic<bool>& isComputing);

}  // namespace xmp
