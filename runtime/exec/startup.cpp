// The half of Workers that decides when threads and devices start, and where they run.
#include "base/loader.h"
#include "base/messages.h"
#include "base/report/trace.h"
#include "base/threads.h"
#include "comm/topology.h"
#include "comm/world.h"
#include "exec/workers.h"
#include "memory/blocks/blocks.h"

namespace xmp {
namespace {

/// The same in every run.
size_t lastingKeyOf(const xmp_rt_site& site, int sizeClass) {
  return (std::hash<std::string_view>()(site.file) * 31 + site.line) * 67 + sizeClass;
}

}  // namespace

Workers& Workers::started() {
  if (!cpus) startCpus();
  if (!hasFoundDevices_ && (!trial_.precedent || settings.verbose) && !isInsideLoader()) findDevices();
  return *this;
}

Workers& Workers::withDevices(bool needed) {
  started();
  wereDevicesDemanded_ |= needed;
  if ((hasFoundDevices_ && (!needed || executor.hasStarted())) || isInsideLoader()) return *this;
  if (!hasFoundDevices_) findDevices();
  if (needed) startDevices();
  return *this;
}

CpuPool& Workers::cpusAlone() {
  if (!cpus && !earlyCpus_) earlyCpus_.emplace(settings.cpuWorkers.value_or(host.cores));
  return cpus ? *cpus : *earlyCpus_;
}

void Workers::startCpus() {
  cpus.emplace(settings.cpuWorkers.value_or(host.cores));
  pinThreads();
  queueBytes_ = settings.queueMegabytes ? *settings.queueMegabytes << 20 : host.memoryBytes / 4;
  for (int worker = 0; worker < cpus->workers(); ++worker)
    Trace::get().nameTrack(worker, fmt::format("CPU worker {}", worker));
  if (world::rank() == 0 && 2 * host.boundCores < host.hostCores)
    warn(nullptr, fmt::format("the ranks of this host are bound to {} of its {} cores; launch with "
                              "'mpirun --bind-to none' to use them all",
                              host.boundCores, host.hostCores));
  // The ranks of a cluster would all write to one home folder at once.
  if (settings.keepsHistory && host.ranks == world::size() && !settings.deviceRatio &&
      !settings.isReproducible && !executor.hasLenders())
    trial_.precedent =
        history_.emplace(fmt::format("{} {} {} {} ", host.rank, host.ranks, host.cores, cpus->workers()))
            .precedent();
}

void Workers::findDevices() {
  hasFoundDevices_ = true;
  if (!hasLeftDevices_) {
    const SignalsHeld held;
    executor.adopt(discoverDevices(settings, host));
  }
  if (devices.empty()) blocks::isNoting = false;
  // The thread that drives a local device needs a core of its own.
  if (!settings.cpuWorkers) spareThreads_ = std::min(static_cast<int>(executor.local.size()), host.cores - 1);
  const bool isSplitFixed = settings.deviceRatio || settings.isReproducible;
  if (isSplitFixed ? settings.deviceRatio != 0.0 : !trial_.precedent && !areDevicesInTheWay()) startDevices();
  if (settings.verbose) describe();
}

bool Workers::areDevicesInTheWay() const {
  return cpus->workers() >= host.cores && std::ranges::all_of(devices, [](const Accelerator& each) {
           return each.device().isCpu && !each.device().isRemote();
         });
}

void Workers::startDevices() {
  if (executor.hasStarted() || devices.empty() || hasLeftDevices_) return;
  trial_.precedent.reset();
  {
    const SignalsHeld held;
    executor.start(settings);
  }
  for (size_t number = 0; number < devices.size(); ++number) {
    const Device& device = devices[number].device();
    const std::string id = fmt::format("{}:{}", nameOf(device.id.kind), device.id.index);
    Trace::get().nameTrack(Trace::deviceTrack(number), fmt::format("{} ({})", id, device.name));
    Trace::get().nameTrack(Trace::copyTrack(number, true), id + " uploads");
    Trace::get().nameTrack(Trace::copyTrack(number, false), id + " downloads");
  }
  pinThreads();
  onDevicesStarted();
  leaveGpusAtExit();
}

/// Threads that leave cores free stay unpinned, since another job may be meant to have those.
void Workers::pinThreads() {
  // Unless the CPU workers' number is given, the drivers take the cores of some of them.
  const auto seats = settings.cpuWorkers ? std::ssize(host.ownCores) - cpus->workers() : spareThreads_;
  std::vector<CoreSet> near;
  std::vector<pthread_t> drivers;
  for (const LocalAccelerator* each : executor.local) {
    if (!each->hasStarted() || std::ssize(drivers) >= seats) continue;
    near.push_back(topology::coresNear(each->device().pciAddress));
    drivers.push_back(each->thread.handle());
  }
  if (!settings.pinsThreads ||
      host.ownCores.size() != cpus->workers() + (settings.cpuWorkers ? drivers.size() : 0))
    return;
  const std::vector<int> cores = seatWorkers(host.ownCores, near);
  cpus->pin(cores);
  for (size_t driver = 0; driver < drivers.size(); ++driver)
    topology::pin(drivers[driver], cores[cores.size() - drivers.size() + driver]);
}

void Workers::describe() const {
  const int rank = world::rank();
  inform(rank,
         fmt::format("{} of {} on its host, cores: {}, CPU workers: {}, devices: {}, device ratio: {}",
                     host.rank + 1, host.ranks, host.cores, cpus->workers() - spareThreads_, devices.size(),
                     settings.deviceRatio ? fmt::format("{}", *settings.deviceRatio) : "auto"));
  for (const Accelerator& each : devices)
    inform(rank, fmt::format("device {}:{} is {}{}", nameOf(each.device().id.kind), each.device().id.index,
                             each.device().name,
                             each.device().pciAddress.empty() ? "" : " at " + each.device().pciAddress));
  if (!devices.empty() && !executor.hasStarted() && !settings.deviceRatio)
    inform(rank, trial_.precedent
                     ? "the devices wait, since they added nothing to this command's last run with them"
                     : "the devices wait, since they would run on the CPU workers' cores");
}

bool Workers::mayBuild(const xmp_rt_kernel& kernel) const {
  return devices.front().hasPrepared(kernel) || !isInsideLoader();
}

void Workers::prepare(const xmp_rt_kernel& kernel) {
  if (kernel.opencl != nullptr && executor.hasStarted() && !hasLeftDevices_ && mayBuild(kernel))
    for (Accelerator& device : devices) device.prepare(kernel);
}

bool Workers::offersDevices(const xmp_rt_site& site, const xmp_rt_launch& request) {
  if (request.use_devices == 0 || hasLeftDevices_ || (hasFoundDevices_ && devices.empty())) return false;
  const std::optional<double> ratio = fixedRatio(request);
  if (settings.deviceRatio == 0.0 || ratio == 0.0) return false;
  // Its launch only tells that it cannot use them.
  if (request.kernel->opencl == nullptr) return !devices.empty();
  const bool isDemanded = ratio || request.schedule == XMP_RT_STATIC;
  wereDevicesDemanded_ |= isDemanded;
  if (!executor.hasStarted()) {
    if (!isDemanded && trial_.follows(lastingKeyOf(site, sizeClassOf(Iterations(request).count()))))
      return false;
    if (!isDemanded && withDevices(false).areDevicesInTheWay() && !trial_.isAffordable()) return false;
    if (!isInsideLoader()) withDevices(false).startDevices();
  }
  return executor.hasStarted() && mayBuild(*request.kernel);
}

void Workers::finish(bool isOrderly) {
  constexpr double kLeastGain = 0.02;
  waitForLoops();
  executor.drain();
  executor.printStatistics();
  if (!isOrderly || !history_) return;
  if (trial_.precedent) return history_->noteFollowed();
  DeviceTrial::Precedent run{{}, trial_.seconds()};
  double gain = 0;
  for (const auto& [key, state] : loops_) {
    run.loops.insert(lastingKeyOf(*std::get<0>(key), std::get<2>(key)));
    gain += state.gain.seconds();
  }
  const bool wereUseless = !devices.empty() && !wereDevicesDemanded_ && gain <= kLeastGain * run.seconds;
  history_->record(wereUseless ? std::optional(run) : std::nullopt);
}

}  // namespace xmp
