#include "balance/workload.h"

#include <cmath>
#include <numeric>

namespace xmp {

Workload::Workload(std::vector<double> costs) : count_(std::ssize(costs)), through_(std::move(costs)) {
  // Even an iteration of no cost takes some time.
  const double least = std::reduce(through_.begin(), through_.end()) / static_cast<double>(count_) / 1024;
  double sum = 0;
  for (double& cost : through_) cost = sum += least > 0 ? std::max(cost, least) : 1;
}

double Workload::before(Index iteration) const {
  return through_.empty() || iteration == 0 ? static_cast<double>(iteration) : through_[iteration - 1];
}

Index Workload::at(double work) const {
  if (through_.empty()) return std::lround(std::clamp(work, 0.0, total()));
  const Index inside = std::ranges::lower_bound(through_, work) - through_.begin();
  if (inside == count_) return count_;
  return work - before(inside) < through_[inside] - work ? inside : inside + 1;
}

std::vector<Interval> Workload::divide(Interval whole, std::span<const double> proportions) const {
  const double all = std::accumulate(proportions.begin(), proportions.end(), 0.0);
  std::vector<Interval> shares;
  shares.reserve(proportions.size());
  double sum = 0;
  Index begin = whole.begin;
  for (const double proportion : proportions) {
    sum += proportion;
    const Index end = sum >= all
                          ? whole.end
                          : std::clamp(at(before(whole.begin) + (of(whole) * sum / all)), begin, whole.end);
    shares.push_back({begin, end});
    begin = end;
  }
  return shares;
}

}  // namespace xmp
