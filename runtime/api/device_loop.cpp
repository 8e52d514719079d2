// Running a device loop's iterations on this node.
#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "api/process.h"
#include "core/messages.h"

using namespace xmp;

void xmp_rt_prepare(const xmp_rt_site* site, const xmp_rt_kernel* kernel) {
  Workers& workers = Process::at(site).workers();
  for (size_t device = 0; kernel->opencl != nullptr && device < workers.devices.size(); ++device)
    workers.obstacle(device, *kernel);
}

void xmp_rt_run(const xmp_rt_site* site, const xmp_rt_launch* launch) {
  Process& process = Process::at(site);
  if (launch->has_ratio != 0 && (std::isnan(launch->ratio) || launch->ratio < 0 || launch->ratio > 1))
    fail(site, fmt::format("this loop's ratio is {}; expected a number from 0 to 1", launch->ratio));
  const double started = xmp_rt_now();
  process.record(*site, xmp::launch(process.workers(), *site, *launch), started);
}

double xmp_rt_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void xmp_rt_ran_in_order(const xmp_rt_site* site, xmp_rt_index iterations, double started) {
  Process::at(site).record(*site, {{.cpu = iterations}, xmp_rt_now() - started}, started);
}
