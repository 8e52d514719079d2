#include "balance/split.h"

namespace xmp {

Interval evenPart(Interval whole, Index parts, Index part) {
  const auto edge = [&](Index at) {
    return whole.begin + (whole.size() / parts * at) + std::min(at, whole.size() % parts);
  };
  return {edge(part), edge(part + 1)};
}

std::vector<Interval> splitAtRatio(const Workload& workload, const Team& team, double ratio) {
  const Index count = workload.count();
  const std::vector<double> devices(std::ranges::count_if(team, &Worker::isDevice), 1);
  Index cut = count;
  if (!devices.empty() && ratio > 0) cut = ratio == 1 ? 0 : workload.at(workload.total() * (1 - ratio));
  if (!devices.empty() && count > 1 && ratio > 0 && ratio < 1) cut = std::clamp<Index>(cut, 1, count - 1);
  std::vector<double> threads;
  threads.reserve(team.size());
  for (const Worker& worker : team)
    if (!worker.isDevice()) threads.push_back(worker.isSpare && cut < count ? 0 : 1);
  std::vector<Interval> shares = workload.divide({0, cut}, threads);
  std::ranges::copy(workload.divide({cut, count}, devices), std::back_inserter(shares));
  return shares;
}

double guessRatio(const Team& team) {
  double all = 0;
  double devices = 0;
  for (const Worker& worker : team) {
    all += worker.isSpare ? 0 : worker.guess;
    devices += worker.isDevice() ? worker.guess : 0;
  }
  return devices / all;
}

std::vector<Index> balancedBlocks(Index count, std::span<const double> speeds) {
  std::vector<Index> sizes;
  for (const Interval block : Workload(count).divide({0, count}, speeds)) sizes.push_back(block.size());
  return sizes;
}

}  // namespace xmp
