#include "balance/workload.h"

#include <cmath>
#include <numeric>

namespace xmp {

Workload::Workload(std::vector<double> costs) : count_(std::ssize(costs)) {
  // Even an iteration of no cost takes some time.
  const double least = std::reduce(costs.begin(), costs.end()) / static_cast<double>(count_) / 1024;
  double sum = 0;
  for (double& cost : costs) cost = sum += least > 0 ? std::max(cost, least) : 1;
  if (count_ > 0)
    before_ = [through = std::move(costs)](Index iteration) {
      return iteration == 0 ? 0 : through[iteration - 1];
    };
}

double Workload::before(Index iteration) const {
  return before_ ? before_(iteration) : static_cast<double>(iteration);
}

Index Workload::at(double work) const {
  if (!before_) return std::lround(std::clamp(work, 0.0, total()));
  Index inside = 0;
  for (Index end = count_; inside < end;) {
    const Index middle = std::midpoint(inside, end);
    before(middle + 1) < work ? inside = middle + 1 : end = middle;
  }
  if (inside == count_) return count_;
  return work - before(inside) < before(inside + 1) - work ? inside : inside + 1;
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
