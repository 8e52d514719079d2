#pragma once

#include "host/editor.h"
#include "rewrite/loops/device_kernel.h"
#include "rewrite/loops/reductions.h"

namespace xmp {

/// What a kernel assumes, but only the run can tell.
struct Assumptions {
  host::Codes notices;  ///< They always hold, and tell the runtime what it must allow for if a test fails.
  host::Codes tests;    ///< Where one fails, the loop runs as host code.
};

Assumptions assumptionsOf(const Program& program, const Loop& loop, const DeviceKernel& kernel,
                          const ReductionList& reductions, host::Editor& editor);

}  // namespace xmp
