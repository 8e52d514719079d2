#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// What stands around a device thread's iterations for the kernel's reductions. Each group leaves its results
/// side by side, each rounded up to XMP_RT_RESULT_ALIGNMENT bytes. A launch with no iterations whose argument
/// `earlier` is positive gathers the results of that many groups into those of its own.
struct GpuReductions {
  Block start, finish;
  bool addsInAnyOrder = false;  ///< As in xmp_rt_kernel.
};

/// A thread keeps an array no larger in registers, if loops over it are unrolled.
inline constexpr long kMostRegisterArrayBytes = 512;

/// Makes `body` work on the variables that `start` declares. A group's `threads` are a power of two, and at
/// most `mostThreads`.
GpuReductions reduceInGroups(Kernel& kernel, Block& body, const Expr& threads, int mostThreads);

}  // namespace xmp::ir
