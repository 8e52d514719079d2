#pragma once

#include "abi.h"
#include "balance/workload.h"

namespace xmp {

/// The work in each of a request's iterations: by its `cost` clause, or else by the lengths of its inner
/// loops, where those follow the index. Its values must be at home.
Workload workloadOf(const xmp_rt_launch& request);

}  // namespace xmp
