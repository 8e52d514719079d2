#include "plan/work.h"

#include "plan/tile.h"

namespace xmp {
namespace {

/// Takes the cost of one iteration for that of all in its stretch.
Workload sampledWorkloadOf(const xmp_rt_launch& request) {
  constexpr Index kSamples = 32;
  const Iterations all(request);
  const Arguments arguments(request, {{0, all.count()}});
  const Index length = ceilDiv(all.count(), kSamples);
  std::array<double, kSamples + 2> before{};
  for (Index stretch = 0; stretch * length < all.count(); ++stretch) {
    const Index middle = std::min((stretch * length) + (length / 2), all.count() - 1);
    const double cost = request.kernel->cost_of(arguments.get(), all.indices({middle, middle + 1}).begin);
    before[stretch + 1] = before[stretch] + (cost * static_cast<double>(length));
  }
  return {all.count(), [before, length](Index iteration) {
            const Index stretch = iteration / length;
            const double part = static_cast<double>(iteration % length) / static_cast<double>(length);
            return before[stretch] + (part * (before[stretch + 1] - before[stretch]));
          }};
}

}  // namespace

Workload workloadOf(const xmp_rt_launch& request) {
  const Index count = Iterations(request).count();
  if (request.costs == nullptr)
    return request.kernel->is_uneven != 0 && count > 0 ? sampledWorkloadOf(request) : Workload(count);
  std::vector<double> costs(request.costs, request.costs + count);
  if (request.step < 0) std::ranges::reverse(costs);
  return Workload(std::move(costs));
}

}  // namespace xmp
