#include "exec/workers.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "backend/starpu/engine.h"
#include "base/loader.h"
#include "base/messages.h"
#include "base/report/trace.h"
#include "base/threads.h"
#include "comm/world.h"
#include "memory/blocks/blocks.h"

int xmp_rt_device_resident = 0;

namespace xmp {

Workers& Workers::started() {
  if (!cpus) startCpus();
  if (!hasStartedDevices_ && !isInsideLoader()) startDevices();
  return *this;
}

CpuPool& Workers::cpusAlone() {
  if (!cpus && !earlyCpus_) earlyCpus_.emplace(settings.cpuWorkers.value_or(host.cores));
  return cpus ? *cpus : *earlyCpus_;
}

void Workers::startCpus() {
  cpus.emplace(settings.cpuWorkers.value_or(host.cores));
  queueBytes_ = settings.queueMegabytes ? *settings.queueMegabytes << 20
                                        : sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4 / host.ranks;
  for (int worker = 0; worker < cpus->workers(); ++worker)
    Trace::get().nameTrack(worker, fmt::format("CPU worker {}", worker));
  if (world::rank() == 0 && 2 * host.boundCores < host.hostCores)
    warn(nullptr, fmt::format("the ranks of this host are bound to {} of its {} cores; launch with "
                              "'mpirun --bind-to none' to use them all",
                              host.boundCores, host.hostCores));
}

void Workers::startDevices() {
  hasStartedDevices_ = true;
  const SignalsHeld held;
  const Discovery found = hasLeftDevices_ ? Discovery() : discoverDevices(settings, host);
  for (Device& device : startEngine(found, settings)) devices.emplace_back(std::move(device), devices.size());
  // The thread that drives a local device needs a core of its own.
  if (!settings.cpuWorkers) spareThreads_ = std::min(static_cast<int>(devices.size()), host.cores - 1);
  for (const Device& device : found.remote) devices.emplace_back(device, devices.size());
  if (std::ssize(devices) > std::popcount(kDevices))
    fail(nullptr, "a rank can use {} devices, but has {}", std::popcount(kDevices), devices.size());
  if (devices.empty()) blocks::isNoting = false;
  leaveGpusAtExit();
  if (!settings.verbose) return;
  const auto inform = [](const std::string& line) {
    fmt::print(stderr, "xmp: rank {}: {}\n", world::rank(), line);
  };
  inform(fmt::format("{} of {} on its host, cores: {}, CPU workers: {}, devices: {}, device ratio: {}",
                     host.rank + 1, host.ranks, host.cores, cpus->workers() - spareThreads_, devices.size(),
                     settings.deviceRatio ? fmt::format("{}", *settings.deviceRatio) : "auto"));
  for (const Accelerator& each : devices)
    inform(fmt::format("device {}:{} is {}", nameOf(each.device().id.kind), each.device().id.index,
                       each.device().name));
}

LoopState& Workers::stateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations,
                            Memories team) {
  constexpr double kThreadLatency = 2e-6;
  const std::tuple key(&site, &kernel,
                       static_cast<int>(std::bit_width(static_cast<unsigned long>(iterations))), team);
  if (const auto found = loops_.find(key); found != loops_.end()) return found->second;
  Team members;
  const int threads = (team & kHost) != 0 ? cpus->workers() : 0;
  for (int thread = 0; thread < threads; ++thread)
    members.push_back({-1, thread == 0 ? 0 : kThreadLatency * (1 + (thread / 16.0)), 1,
                       team != kHost && thread >= threads - spareThreads_});
  for (size_t device = 0; device < devices.size(); ++device) {
    if ((team & memoryOf(device)) == 0) continue;
    const Accelerator::Readiness& readiness = devices[device].prepare(kernel);
    Worker& member = members.emplace_back(
        Worker{static_cast<int>(device), readiness.latency, devices[device].device().likelySpeed});
    if (devices[device].device().isCpu) continue;
    member.doubt = kGpuDoubt;
    member.resident = readiness.resident.threads[0] * readiness.resident.groupCount();
  }
  return loops_.try_emplace(key, std::move(members)).first->second;
}

void Workers::wait() {
  const std::lock_guard working(memory.gate);
  memory.shadows.finish();
  calls.waitForAll();
  noteResidency();
}

bool Workers::mayUseDevices(const xmp_rt_kernel& kernel) const {
  return !hasLeftDevices_ && (devices.empty() || kernel.opencl == nullptr || settings.deviceRatio == 0.0 ||
                              devices.front().hasPrepared(kernel) || !isInsideLoader());
}

void Workers::leaveGpusAtExit() {
  const auto isLocalGpu = [](const Accelerator& each) {
    return !each.device().isCpu && !each.device().isRemote;
  };
  if (std::ranges::none_of(devices, isLocalGpu)) return;
  on_exit(
      [](int, void* self) {
        if (!world::isForked()) static_cast<Workers*>(self)->leaveDevices();
      },
      this);
}

bool Workers::settleForExit() {
  if (memory.gate.close()) return true;
  hasLeftDevices_ = true;
  xmp_rt_device_resident = 0;
  for (Accelerator& device : devices) device.queue().halt();
  return false;
}

void Workers::leaveDevices() {
  if (!settleForExit() || std::exchange(hasLeftDevices_, true)) return;
  calls.waitForAll();
  memory.residency.evictAll();
  for (Accelerator& device : devices) device.queue().push([] {}).wait();
  noteResidency();
}

void Workers::beforeFork() {
  if (xmp_rt_device_resident == 0) return;
  wait();
  memory.residency.acquire(kAnywhere, XMP_RT_READ);
}

void Workers::inChildOfFork() {
  hasLeftDevices_ = true;
  memory.residency.abandonAll();
  noteResidency();
}

void Workers::noteResidency() const {
  xmp_rt_device_resident = !calls.isIdle() || !memory.shadows.pending().empty() ||
                                   memory.residency.isDeviceResident() || memory.residency.observer
                               ? 1
                               : 0;
}

}  // namespace xmp
