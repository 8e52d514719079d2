// Where the partial results of a launch's reductions lie. Each thread, or group of device threads, has a
// record of them all.
#pragma once

#include "balance/thread_grid.h"
#include "base/reduction.h"

namespace xmp {

/// Of a reduction's result, within a record.
inline Index resultOffset(const xmp_rt_launch& request, int reduction) {
  Index offset = 0;
  for (const xmp_rt_reduction& earlier : std::span(request.reductions, reduction))
    offset += ceilDiv(bytesOf(earlier), XMP_RT_RESULT_ALIGNMENT) * XMP_RT_RESULT_ALIGNMENT;
  return offset;
}

inline Index recordBytes(const xmp_rt_launch& request) {
  return resultOffset(request, request.kernel->reductions);
}

/// The most groups of device threads that a request may have.
inline Index mostGroups(const xmp_rt_launch& request) {
  return request.kernel->reductions > 0 ? mostReducingGroups(recordBytes(request)) : 1 << 24;
}

/// Adds a record to the reduction variables.
inline void combineRecord(const xmp_rt_launch& request, const void* record) {
  for (int reduction = 0; reduction < request.kernel->reductions; ++reduction)
    combine(request.reductions[reduction],
            static_cast<const char*>(record) + resultOffset(request, reduction));
}

}  // namespace xmp
