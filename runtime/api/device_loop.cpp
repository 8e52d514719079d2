// Running a device loop's iterations on this node.
#include <fmt/core.h>

#include <cmath>

#include "api/process.h"
#include "core/clock.h"
#include "core/messages.h"
#include "device/launch.h"

using namespace xmp;

namespace {

void requireShare(const xmp_rt_site* site, const char* what, double share) {
  if (std::isnan(share) || share < 0 || share > 1)
    fail(site, fmt::format("{} is {}; expected a number from 0 to 1", what, share));
}

}  // namespace

void xmp_rt_prepare(const xmp_rt_site* site, const xmp_rt_kernel* kernel) {
  Workers& workers = Process::at(site).workers();
  if (kernel->opencl == nullptr || workers.settings.deviceRatio == 0.0) return;
  for (Accelerator& device : workers.devices) device.prepare(*kernel);
}

void xmp_rt_run(const xmp_rt_site* site, const xmp_rt_launch* launch) {
  Process& process = Process::at(site);
  if (launch->has_ratio != 0) requireShare(site, "this loop's ratio", launch->ratio);
  if (launch->chunk < 1)
    fail(site, fmt::format("this loop's chunk is {}; expected at least 1", launch->chunk));
  const Index costs = launch->costs == nullptr ? 0 : xmp_rt_trips(launch->first, launch->last, launch->step);
  for (const double cost : std::span(launch->costs, costs))
    if (!std::isfinite(cost) || cost < 0)
      fail(site,
           fmt::format("an iteration's cost is {}; expected a finite number that is not negative", cost));
  xmp::launch(process.workers(), *site, *launch);
}

double* xmp_rt_costs(xmp_rt_index iterations) {
  static auto& costs = *new std::vector<double>;
  costs.resize(iterations + 1);
  return costs.data();
}

void xmp_rt_reset_weight(const xmp_rt_site* site, double weight) {
  requireShare(site, "the weight", weight);
  Process::at(site).node().chosenRatio = 1 - weight;
}

double xmp_rt_now() { return now(); }

void xmp_rt_ran_in_order(const xmp_rt_site* site, xmp_rt_index iterations, double started) {
  Process::at(site).node().ledger.addInOrder(*site, iterations, started);
}
