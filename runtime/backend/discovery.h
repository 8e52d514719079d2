// Which devices there are, and which of them this rank should use.
#pragma once

#include <memory>
#include <set>

#include "backend/driver.h"
#include "base/settings.h"
#include "comm/cores.h"

namespace xmp {

/// A guess at a GPU's speed over one core's.
inline constexpr double kGpuSpeed = 100;

/// What host memory a running kernel shares with the host: none, that of its own Driver::allocateMapped(), or
/// that of any device of its kind.
enum class HostMapping { None, Own, Any };

struct Device {
  DeviceId id;  ///< A local one is numbered as StarPU numbers it.
  std::string name;
  bool isCpu = false;
  bool isNvidia = false;
  Index memoryBytes = 0;
  Index largestBuffer = 0;
  double likelySpeed = 1;  ///< Over one core's.
  HostMapping mapping = HostMapping::None;
  bool hasHostAtomics = false;                            ///< There, more than loads and stores are atomic.
  std::function<std::unique_ptr<Driver>()> makeDriver{};  ///< For the device's own thread.
  void* openClId = nullptr;
  std::string pciAddress{};  ///< Such as 0000:3b:00.0, if it is known.
  std::set<int> peers{};     ///< The devices of its kind from whose memory it can copy directly.

  /// On a lender, this holds of its CPU workers.
  bool isRemote() const { return id.kind == DeviceKind::Remote; }
};

/// Each back end appends its devices. addCudaDevices returns the error, if there is a GPU but CUDA fails.
std::string addCudaDevices(std::vector<Device>& devices);
void addOpenClDevices(std::vector<Device>& devices);

struct Discovery {
  std::vector<Device> chosen;
  std::optional<Device> lentCpu;         ///< On a lender.
  Index cudaCount = 0, openClCount = 0;  ///< Of the devices that StarPU will see.
};

/// The devices that this rank should use. Stops the run if it lacks one that was asked for.
Discovery discoverDevices(const Settings& settings, const HostShare& host);

}  // namespace xmp
