// How the ranks of one host divide its cores and devices. All reach the same answer.
#pragma once

#include <set>

#include "base/interval.h"

namespace xmp {

using CoreSet = std::set<int>;

/// How many cores a rank may keep busy, given those that each rank of its host may run on. At least 1.
int fairCores(const std::vector<CoreSet>& ranks, int rank);

/// Which of a host's devices a rank uses. With more ranks than devices, ranks share one.
Interval fairDevices(int devices, int ranks, int rank);

}  // namespace xmp
