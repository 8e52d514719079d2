#include "balance/host_share.h"

#include <map>

#include "balance/split.h"

namespace xmp {

std::vector<int> fairCores(const std::vector<CoreSet>& ranks, int rank) {
  std::map<std::vector<int>, std::vector<int>> coresBySharers;
  for (const int core : ranks[rank]) {
    std::vector<int> sharers;
    for (int other = 0; other < std::ssize(ranks); ++other)
      if (ranks[other].contains(core)) sharers.push_back(other);
    coresBySharers[sharers].push_back(core);
  }
  std::vector<int> own;
  for (const auto& [sharers, cores] : coresBySharers) {
    const Interval part = evenPart({0, std::ssize(cores)}, std::ssize(sharers),
                                   std::ranges::find(sharers, rank) - sharers.begin());
    own.insert(own.end(), cores.begin() + part.begin, cores.begin() + part.end);
  }
  std::ranges::sort(own);
  return own;
}

std::vector<int> seatWorkers(std::vector<int> cores, const std::vector<CoreSet>& near) {
  // The first is the main thread's, and the seats fill from the last.
  auto end = cores.end();
  for (auto wanted = near.rbegin(); wanted != near.rend(); ++wanted, --end) {
    const auto none = std::make_reverse_iterator(cores.begin() + 1);
    const auto found =
        std::find_if(std::make_reverse_iterator(end), none, [&](int core) { return wanted->contains(core); });
    if (found != none) std::rotate(found.base() - 1, found.base(), end);
  }
  return cores;
}

Interval fairDevices(int devices, int ranks, int rank) {
  if (devices == 0) return {};
  if (devices >= ranks) return evenPart({0, devices}, ranks, rank);
  return Interval{0, 1}.shift(Index{rank} * devices / ranks);
}

}  // namespace xmp
