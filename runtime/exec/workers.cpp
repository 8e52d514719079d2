#include "exec/workers.h"

#include <execinfo.h>

#include <cstdlib>
#include <utility>

#include "base/floating_point.h"
#include "comm/world.h"
#include "exec/launch.h"

namespace xmp {

std::optional<double> Workers::fixedRatio(const xmp_rt_launch& request) const {
  const std::optional<double> setting = settings.deviceRatio;
  if (setting == 1.0)
    return request.schedule == XMP_RT_DYNAMIC && !settings.isReproducible ? std::nullopt : setting;
  if (request.has_ratio != 0) return request.ratio;
  if (request.schedule != XMP_RT_UNSCHEDULED) return std::nullopt;
  return chosenRatio ? chosenRatio : setting;
}

void Workers::launch(const xmp_rt_site& site, xmp_rt_launch request, bool mayWait) {
  const WithoutTraps quiet;
  if (!offersDevices(site, request)) request.use_devices = 0;
  if (chain.add(site, request, mayWait)) return;
  xmp::launch(*this, site, request);
  shortLoops.observe(site, request);
}

LoopState* Workers::sharedStateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations) {
  const auto found = loops_.find({&site, &kernel, sizeClassOf(iterations), memoryOf(devices.size()) - 1});
  return found != loops_.end() ? &found->second : nullptr;
}

LoopState& Workers::stateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations,
                            Memories team) {
  const std::tuple key(&site, &kernel, sizeClassOf(iterations), team);
  if (const auto found = loops_.find(key); found != loops_.end()) return found->second;
  Team members = teamOfThreads((team & kHost) != 0 ? cpus->workers() : 0);
  if (team != kHost && !members.empty())
    for (Worker& spare : std::span(members).last(spareThreads_)) spare.isSpare = true;
  for (size_t device = 0; device < devices.size(); ++device) {
    if ((team & memoryOf(device)) == 0) continue;
    const Accelerator::Readiness& readiness = devices[device].prepare(kernel);
    Worker& member = members.emplace_back(
        Worker{static_cast<int>(device), readiness.latency, devices[device].device().likelySpeed});
    member.isPeer = devices[device].device().isCpu && devices[device].device().isRemote();
    if (devices[device].device().isCpu) continue;
    member.doubt = kGpuDoubt;
    member.resident = readiness.resident.threads[0] * readiness.resident.groupCount();
  }
  return loops_.try_emplace(key, std::move(members)).first->second;
}

void Workers::wait() {
  const std::lock_guard working(memory.gate);
  chain.run();
  memory.shadows.finish();
  calls.waitForAll();
  noteResidency();
}

void Workers::waitForLoops() {
  forHostCode({}, [this] {
    chain.run();
    calls.waitForAll();
  });
}

void Workers::forHostCode(const Callers& callers, const std::function<void()>& work) {
  const WithoutTraps quiet;
  memory.gate.lockForHostCode();
  const std::lock_guard working(memory.gate, std::adopt_lock);
  if (hasLostData_) return;
  const HostTraffic& moved = memory.residency.pool.moved;
  const HostTraffic before = moved;
  work();
  if (moved.fetched != before.fetched || moved.outdated != before.outdated)
    blame.add(callers.front() != nullptr ? callers : this->callers(),
              {moved.fetched - before.fetched, moved.outdated - before.outdated});
  noteResidency();
}

Callers Workers::callers() const {
  Callers found{};
  if (isReported) backtrace(found.data(), found.size());
  return found;
}

void Workers::leaveGpusAtExit() {
  const auto isGpu = [](const Accelerator* each) { return !each->device().isCpu; };
  if (!executor.hasStarted() || std::ranges::none_of(executor.local, isGpu)) return;
  on_exit(
      [](int, void* self) {
        if (!world::isForked()) static_cast<Workers*>(self)->leaveDevices();
      },
      this);
}

bool Workers::settleForExit() {
  if (memory.gate.close()) return true;
  hasLeftDevices_ = hasLostData_ = true;
  xmp_rt_device_resident = 0;
  memory.residency.protection.raise(kAnywhere, Protection::Open);
  for (LocalAccelerator* device : executor.local) device->thread.halt();
  return false;
}

void Workers::leaveDevices() {
  if (!settleForExit() || std::exchange(hasLeftDevices_, true)) return;
  const std::lock_guard working(memory.gate);
  calls.waitForAll();
  memory.residency.evictAll();
  executor.drain();
  noteResidency();
}

void Workers::beforeFork(bool isMainThread) {
  // No launch may start meanwhile.
  memory.gate.lockForHostCode();
  if (xmp_rt_device_resident == 0) return;
  if (isMainThread) wait();
  forHostCode({}, [this] {
    memory.residency.acquire(kAnywhere, XMP_RT_READ);
    memory.graph.waitForAll();
    memory.residency.handOver(true);
  });
}

void Workers::inChildOfFork() {
  hasLeftDevices_ = true;
  memory.residency.abandonAll();
  noteResidency();
  memory.gate.unlockInChild();
}

void Workers::noteResidency() const {
  xmp_rt_device_resident =
      !calls.isIdle() || !memory.shadows.pending().empty() || memory.residency.isDeviceResident() ? 1 : 0;
}

}  // namespace xmp
