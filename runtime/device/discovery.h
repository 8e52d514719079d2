#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/settings.h"
#include "device/cores.h"
#include "device/memory.h"

namespace xmp {

class Session;

/// What host memory a running kernel shares with the host: none, that of its own Driver::allocateMapped(), or
/// that of any device of its kind.
enum class HostMapping { None, Own, Any };

struct Device {
  DeviceId id;  ///< Numbered as StarPU numbers it. Remote devices follow the local ones.
  std::string name;
  bool isCpu = false;
  bool isNvidia = false;
  Index largestBuffer = 0;
  double likelySpeed = 1;  ///< Over one core's.
  HostMapping mapping = HostMapping::None;
  bool hasHostAtomics = false;  ///< There, more than loads and stores are atomic.
  int worker = -1;              ///< Set when StarPU starts, as is a local device's `memory`.
  std::shared_ptr<DeviceMemory> memory{};
  Session* remote = nullptr;  ///< Its `memory`, if it is another machine's.
};

struct Discovery {
  std::vector<Device> chosen;            ///< Of the local ones.
  std::vector<Device> remote;            ///< Ready for use.
  Index cudaCount = 0, openClCount = 0;  ///< Of the devices that StarPU will see.
};

/// The devices that this rank should use. Stops the run if it lacks one that was asked for.
Discovery discoverDevices(const Settings& settings, const HostShare& host);

}  // namespace xmp
