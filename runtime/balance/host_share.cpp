#include "balance/host_share.h"

#include <map>

#include "balance/split.h"

namespace xmp {

int fairCores(const std::vector<CoreSet>& ranks, int rank) {
  std::map<std::vector<int>, Index> coresBySharers;
  for (const int core : ranks[rank]) {
    std::vector<int> sharers;
    for (int other = 0; other < std::ssize(ranks); ++other)
      if (ranks[other].contains(core)) sharers.push_back(other);
    ++coresBySharers[sharers];
  }
  Index cores = 0;
  for (const auto& [sharers, count] : coresBySharers)
    cores +=
        evenPart({0, count}, std::ssize(sharers), std::ranges::find(sharers, rank) - sharers.begin()).size();
  return static_cast<int>(std::max<Index>(cores, 1));
}

Interval fairDevices(int devices, int ranks, int rank) {
  if (devices == 0) return {};
  if (devices >= ranks) return evenPart({0, devices}, ranks, rank);
  return Interval{0, 1}.shift(Index{rank} * devices / ranks);
}

}  // namespace xmp
