#pragma once

#include "plan/inspect/evaluator.h"

namespace xmp {

inline bool isCall(const xmp_rt_access& access) {
  return access.kind == XMP_RT_CALLS || access.kind == XMP_RT_DISPATCHES;
}

/// Whether a call through a pointer may lead to a function that the kernel does not have. `evaluator` has
/// run.
bool mayCallUnknown(const xmp_rt_general_kernel& kernel, const xmp_rt_access& call,
                    const Evaluator& evaluator);

}  // namespace xmp
