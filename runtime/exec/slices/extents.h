#pragma once

#include "exec/workers.h"

namespace xmp {

/// By array, the bytes that a launch uses through the pointers that its slice of extents tells of. Empty if
/// that cannot tell, or if it has had to run so often that devices would not repay it. The caller holds the
/// gate, and has acquired the values.
std::map<int, Interval> measuredExtents(Workers& workers, const xmp_rt_launch& request);

}  // namespace xmp
