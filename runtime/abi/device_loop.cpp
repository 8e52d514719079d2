// Running a device loop's iterations on this node.
#include <cstring>

#include "abi/process.h"
#include "base/clock.h"
#include "base/messages.h"
#include "exec/launch.h"
#include "plan/footprint_analysis.h"
#include "xmp.h"

using namespace xmp;

void xmp_rt_prepare(const xmp_rt_site* site, const xmp_rt_kernel* kernel) {
  Process& process = Process::at(site);
  const bool isFirst = !process.workers.cpus;
  Workers& workers = process.workers.started();
  if (isFirst) process.arrays.placeAllPages();
  workers.prepare(*kernel);
}

int xmp_rt_runs_unregistered() { return xmp_cuda_device() < 0 ? 1 : 0; }

static void runLaunch(const xmp_rt_site* site, const xmp_rt_launch* launch, bool mayWait) {
  Process& process = Process::at(site);
  if (!process.checker && process.workers.shortLoops.run(*launch)) return;
  requireValid(site, *launch, Iterations(*launch).count());
  process.workers.started();
  if (process.checker && process.checker->takesLaunch())
    return process.checker->replay().launch(*site, *launch);
  Process::lockedAt(site)->workers.launch(*site, *launch, mayWait);
  // The probes of other files read the host's copy.
  if (process.checker) xmp_rt_host_any(1);
}

void xmp_rt_run(const xmp_rt_site* site, const xmp_rt_launch* launch) { runLaunch(site, launch, false); }

void xmp_rt_run_later(const xmp_rt_site* site, const xmp_rt_launch* launch) { runLaunch(site, launch, true); }

int xmp_rt_run_if_held(const xmp_rt_site* site, const xmp_rt_launch* launch) {
  Process& process = Process::at(site);
  for (int value = 0; value < launch->kernel->values; ++value)
    process.workers.memory.acquire(bytesOfValue(*launch, value), XMP_RT_READ);
  const int array = arrayNotHeld(*launch, process.workers.memory);
  if (array < 0) {
    xmp_rt_run(site, launch);
    return 1;
  }
  // The probes tell more: which element, if any.
  if (process.checker && process.checker->takesLaunch()) return 0;
  const std::string reason =
      fmt::format("a subscript of '{}' may reach further than this node's part or its shadow",
                  launch->arrays[array].label->name);
  return xmp_rt_fall_back(site, 0, reason.c_str());
}

int xmp_rt_run_if_apart(const xmp_rt_site* site, const xmp_rt_launch* launch, int has_tests) {
  Coherence& memory = Process::at(site).workers.memory;
  if (const Index count = Iterations(*launch).count(); count > 0) {
    const Process::Locked process = Process::lockedAt(site);
    acquireArguments(memory, *launch);
    FootprintAnalysis footprints(memory.residency, *launch);
    footprints.readBounds();
    Share whole = footprints.shareOf({{0, count}});
    footprints.confine(whole);
    if (arraysOverlap(whole.footprint)) {
      XMP_RT_HOST(xmp_rt_host_any(1));
      return 0;
    }
  }
  if (has_tests != 0) return xmp_rt_run_if_held(site, launch);
  xmp_rt_run(site, launch);
  return 1;
}

int xmp_rt_may_launch() { return !Process::hasStarted() || Process::isMainThread() ? 1 : 0; }

int xmp_rt_fall_back(const xmp_rt_site* site, int needs_one_node, const char* reason) {
  if (needs_one_node != 0 && Process::openLoops().back().executing->size() > 1) fail(site, reason);
  Process& process = Process::at(site);
  if (process.offers.isTrying()) {
    process.offers.explain(site, reason);
  } else {
    if (process.workers.started().settings.fallbackIsError)
      fail(site, "this loop cannot run in parallel: {}", reason);
    warn(site, fmt::format("this loop runs in order on one thread: {}", reason));
  }
  xmp_rt_host_any(1);
  return 0;
}

xmp_rt_index xmp_rt_load(xmp_rt_index address) {
  Index pointer = 0;
  XMP_RT_HOST(xmp_rt_host_pointer(address, xmp_rt_between(0, sizeof pointer - 1), XMP_RT_READ));
  std::memcpy(&pointer, xmp_rt_value_at(address), sizeof pointer);
  return pointer;
}

const void* xmp_rt_value_at(xmp_rt_index address) {
  constexpr Index kLowestAddress = 1 << 16;  // Linux maps nothing below it.
  static const std::array<std::max_align_t, 16> kZeros{};
  return address < kLowestAddress ? static_cast<const void*>(&kZeros) : pointerTo(address);
}

void xmp_rt_profile(const xmp_rt_site* site) { Process::get().profiled.insert(site); }

double* xmp_rt_costs(xmp_rt_index iterations) {
  static auto& costs = *new std::vector<double>;
  costs.resize(iterations + 1);
  return costs.data();
}

void xmp_rt_reset_weight(const xmp_rt_site* site, double weight) {
  requireShare(site, "the weight", weight);
  Process::at(site).workers.chosenRatio = 1 - weight;
}

double xmp_rt_now() { return now(); }

int xmp_rt_may_race() { return Process::hasStarted() && !Process::get().settings.isReproducible ? 1 : 0; }

void xmp_rt_ran_in_order(const xmp_rt_site* site, xmp_rt_index iterations, double started) {
  Workers* workers = Process::mainWorkers();
  if (workers == nullptr) return;
  // Under --check, every loop runs in order.
  if (workers->settings.fallbackIsError && !workers->devices.empty() &&
      workers->settings.deviceRatio != 0.0 && !Process::get().checker)
    fail(site, "this loop cannot use a device: it runs in order, as xmpcc has warned");
  const std::lock_guard working(workers->memory.gate);
  workers->calls.addHostCall(*site, {.cpu = iterations, .callsInOrder = 1}, started);
}
