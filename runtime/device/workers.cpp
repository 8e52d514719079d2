#include "device/workers.h"

#include <fmt/core.h>

#include "comm/world.h"
#include "core/messages.h"
#include "device/engine.h"

namespace xmp {

Workers::Workers(const Settings& chosen, const HostShare& host)
    : settings(chosen),
      devices(startEngine(discoverDevices(chosen.devices, host), chosen.verbose)),
      devicePartials(devices.size()),
      // The thread that drives a device needs a core of its own.
      cpus(chosen.cpuWorkers.value_or(std::max(1, host.cores - static_cast<int>(devices.size())))),
      residency(devices),
      // A GPU is much faster than the cores beside it, and an OpenCL driver for those cores is much slower.
      tuner(std::ranges::all_of(devices, &Device::isCpu) ? 0.125 : 0.875) {
  for (const Device& device : devices) opencl.emplace_back(device.id.index);
  if (world::rank() == 0 && 2 * host.boundCores < host.hostCores)
    warn(nullptr, fmt::format("the ranks of this host are bound to {} of its {} cores; launch with "
                              "'mpirun --bind-to none' to use them all",
                              host.boundCores, host.hostCores));
  if (!settings.verbose) return;
  inform(fmt::format("{} of {} on its host, cores: {}, CPU workers: {}, devices: {}, device ratio: {}",
                     host.rank + 1, host.ranks, host.cores, cpus.workers(), devices.size(),
                     settings.deviceRatio ? fmt::format("{}", *settings.deviceRatio) : "auto"));
  for (const Device& device : devices)
    inform(fmt::format("device {}:{} is {}", nameOf(device.id.kind), device.id.index, device.name));
}

std::string Workers::obstacle(size_t device, const xmp_rt_kernel& kernel) {
  if (devices[device].id.kind == DeviceKind::OpenCl) return opencl[device].get(kernel).error;
  return kernel.cuda == nullptr ? "it was compiled without CUDA" : "";
}

}  // namespace xmp
