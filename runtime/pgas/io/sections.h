#pragma once

#include "comm/file.h"
#include "pgas/procedures/call.h"

struct xmp_range {
  int dimensions = 0;
  std::map<int, xmp::Slice> slices{};
};

namespace xmp {

/// Distributed arrays in files, with the results that xmp_io.h gives. A gmove makes each node's share one
/// stretch of the file, unless it is already. A null range is all of the array.
ssize_t transferSection(const RoutineCall& call, File* opened, void* descriptor, const xmp_range* range,
                        bool writes);
int setView(const RoutineCall& call, File* file, Index displacement, void* array, const xmp_range* range);

}  // namespace xmp
