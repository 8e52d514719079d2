#pragma once

#include "exec/workers.h"
#include "slice.h"

/// Tests of whether the iterations of an affine kernel meet, by its slices. The caller holds the gate, and
/// has acquired the values.
namespace xmp {

inline constexpr const char* kOthersElement = "one iteration writes an element of '{}' that another uses";

/// The number of an array in which they do, or -1. Absent if the slice cannot tell. `levels` is a mask of the
/// nest's loops whose iterations must not meet.
std::optional<int> meetingArray(Workers& workers, const xmp_rt_slice& slice, const xmp_rt_launch& request,
                                unsigned levels = ~0U);

/// Whether some iterations may change a value, in the arrays that a slice of pivots tells of.
bool changesPivots(Workers& workers, const xmp_rt_slice& slice, const xmp_rt_launch& request,
                   Interval iterations);

}  // namespace xmp
