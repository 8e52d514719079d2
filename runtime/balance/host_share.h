// How the ranks of one host divide its cores and devices. All reach the same answer.
#pragma once

#include <set>

#include "base/interval.h"

namespace xmp {

using CoreSet = std::set<int>;

/// The cores that a rank has to itself, given those that each rank of its host may run on. There may be none.
std::vector<int> fairCores(const std::vector<CoreSet>& ranks, int rank);

/// A rank's cores in the order of its CPU workers. The last ones also drive its devices, so each of those is
/// taken from the cores that are `near` its device, if any is left. There must be more cores than devices.
std::vector<int> seatWorkers(std::vector<int> cores, const std::vector<CoreSet>& near);

/// Which of a host's devices a rank uses. With more ranks than devices, ranks share one.
Interval fairDevices(int devices, int ranks, int rank);

}  // namespace xmp
