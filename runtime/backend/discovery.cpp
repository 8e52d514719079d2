#include "backend/discovery.h"

#include <array>
#include <filesystem>

#include "balance/host_share.h"
#include "base/cache.h"
#include "base/environment.h"
#include "base/messages.h"

namespace xmp {
namespace {

/// Asking OpenCL loads every driver, and PoCL's alone takes more memory than the rest of the runtime.
bool mayHaveAccelerator() {
  return std::ranges::any_of(
      std::array{"/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/accel", "/dev/dri/renderD128"},
      [](const char* file) { return std::filesystem::exists(file); });
}

std::vector<Device> listed(const std::vector<Device>& all, const std::vector<DeviceId>& ids) {
  std::vector<Device> devices;
  for (const DeviceId& id : ids) {
    const auto found = std::ranges::find(all, id, &Device::id);
    if (found == all.end())
      fail(nullptr, "XMP_DEVICES names {}:{}, but there is no such device", nameOf(id.kind), id.index);
    devices.push_back(*found);
  }
  return devices;
}

std::vector<Device> eligible(std::vector<Device> devices, const DeviceChoice& choice) {
  const bool hasCuda = !devices.empty() && devices.front().id.kind == DeviceKind::Cuda;
  std::erase_if(devices, [&](const Device& device) {
    if (choice.kind) return device.id.kind != *choice.kind;
    return device.isCpu || (hasCuda && device.isNvidia && device.id.kind == DeviceKind::OpenCl);
  });
  return devices;
}

void addCudaDevicesOrTell(std::vector<Device>& devices, const Settings& settings) {
  const std::string fault = addCudaDevices(devices);
  if (fault.empty()) return;
  const DeviceChoice& choice = settings.devices;
  if (choice.kind == DeviceKind::Cuda ||
      std::ranges::count(choice.listed, DeviceKind::Cuda, &DeviceId::kind) != 0 ||
      (choice.automatic && settings.fallbackIsError))
    fail(nullptr, fault);
  if (choice.automatic) warn(nullptr, fault);
}

std::vector<Device> localDevices(const Settings& settings) {
  const DeviceChoice& choice = settings.devices;
  std::vector<Device> all;
  if (!choice.automatic && !choice.kind && choice.listed.empty()) return all;
  addCudaDevicesOrTell(all, settings);
  if (choice.automatic && all.empty() && !mayHaveAccelerator()) return all;
  // PoCL would compile a kernel again for each shape of its grid, in the midst of a timed loop.
  setEnvironment("POCL_WORK_GROUP_SPECIALIZATION", "0", /*overwrites=*/false);
  // Without a cache, it would offer no device.
  if (writableCache() != cacheFolder())
    setEnvironment("POCL_CACHE_DIR", writableCache(), /*overwrites=*/false);
  addOpenClDevices(all);
  return all;
}

}  // namespace

Discovery discoverDevices(const Settings& settings, const HostShare& host) {
  const DeviceChoice& choice = settings.devices;
  const std::vector<Device> all = localDevices(settings);
  Discovery result;
  result.cudaCount =
      std::ranges::count(all, DeviceKind::Cuda, [](const Device& each) { return each.id.kind; });
  result.openClCount = std::ssize(all) - result.cudaCount;
  if (choice.listed.empty()) {
    const std::vector<Device> candidates = eligible(all, choice);
    if (choice.kind && candidates.empty())
      fail(nullptr, "XMP_DEVICES is '{}', but there is no such device", nameOf(*choice.kind));
    const Interval mine =
        fairDevices(static_cast<int>(candidates.size()), host.deviceSharers, host.rankAmongSharers);
    result.chosen.assign(candidates.begin() + mine.begin, candidates.begin() + mine.end);
  } else {
    result.chosen = listed(all, choice.listed);
  }
  return result;
}

}  // namespace xmp
