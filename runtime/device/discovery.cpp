#include "device/discovery.h"

#include <fmt/core.h>
#include <starpu.h>

#include <array>
#include <filesystem>

#include "balance/host_share.h"
#include "core/cache.h"
#include "core/messages.h"
#include "device/opencl_info.h"
#include "remote/session.h"

namespace xmp {
namespace {

/// Over one core's, at our CPU kernels. An OpenCL driver for the CPU is slower on each core that it uses.
constexpr double kGpuSpeed = 100;
constexpr double kOpenClCoreSpeed = 0.25;

/// StarPU gives each device a context of its own, and a shared buffer belongs to one context.
HostMapping mappingOf(cl_device_id id) {
  if (!mapsHost(id)) return HostMapping::None;
  const auto sharing = deviceInfo<cl_device_svm_capabilities>(id, CL_DEVICE_SVM_CAPABILITIES);
  return isCpu(id) || (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 ? HostMapping::Any : HostMapping::Own;
}

#ifdef STARPU_USE_CUDA
/// Returns what is wrong with CUDA. Nothing is, on a host with no driver or no GPU.
std::string addCudaDevices(std::vector<Device>& devices) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < std::min(count, STARPU_MAXCUDADEVS); ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    devices.push_back({{DeviceKind::Cuda, index},
                       properties.name,
                       false,
                       true,
                       static_cast<Index>(properties.totalGlobalMem),
                       kGpuSpeed,
                       properties.canMapHostMemory != 0 && properties.unifiedAddressing != 0
                           ? HostMapping::Any
                           : HostMapping::None,
                       properties.hostNativeAtomicSupported != 0});
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaSuccess || status == cudaErrorNoDevice || driver == 0) return "";
  const std::string fault = fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
  // StarPU would count these devices, and abort on them.
  if (!devices.empty()) fail(nullptr, fault);
  return fault;
}
#else
std::string addCudaDevices(std::vector<Device>& /*devices*/) { return ""; }
#endif

Device describe(cl_device_id id, int index) {
  constexpr cl_uint kNvidia = 0x10de;
  return {{DeviceKind::OpenCl, index},
          deviceInfo<std::array<char, 1024>>(id, CL_DEVICE_NAME).data(),
          isCpu(id),
          deviceInfo<cl_uint>(id, CL_DEVICE_VENDOR_ID) == kNvidia,
          static_cast<Index>(deviceInfo<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
          isCpu(id) ? kOpenClCoreSpeed * deviceInfo<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS) : kGpuSpeed,
          mappingOf(id),
          mapsHost(id)};
}

/// Walks the platforms in StarPU's order.
void addOpenClDevices(std::vector<Device>& devices) {
  std::array<cl_platform_id, 4> platforms{};
  cl_uint platformCount = 0;
  if (clGetPlatformIDs(platforms.size(), platforms.data(), &platformCount) != CL_SUCCESS) return;
  int index = 0;
  for (size_t platform = 0; platform < std::min<size_t>(platformCount, platforms.size()); ++platform) {
    std::array<cl_device_id, STARPU_MAXOPENCLDEVS> ids{};
    clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR,
                   ids.size(), ids.data(), nullptr);
    for (cl_device_id id : ids)
      if (id != nullptr && index < STARPU_MAXOPENCLDEVS) devices.push_back(describe(id, index++));
  }
}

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
      fail(nullptr,
           fmt::format("XMP_DEVICES names {}:{}, but there is no such device", nameOf(id.kind), id.index));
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
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", /*overwrite=*/0);
  // Without a cache, it would offer no device.
  if (writableCache() != cacheFolder()) setenv("POCL_CACHE_DIR", writableCache().c_str(), /*overwrite=*/0);
  addOpenClDevices(all);
  return all;
}

/// This rank's part of those that are named.
std::vector<Device> remoteDevices(const std::vector<RemoteDevice>& named, const HostShare& host,
                                  int firstIndex) {
  const Interval mine = fairDevices(static_cast<int>(named.size()), host.ranks, host.rank);
  const auto sessions = Session::open(std::span(named).subspan(mine.begin, mine.size()));
  std::vector<Device> devices;
  for (Index each = mine.begin; each < mine.end; ++each) {
    const std::shared_ptr<Session>& session = sessions[each - mine.begin];
    Device& device = devices.emplace_back(describe(session->device(), firstIndex + static_cast<int>(each)));
    device.name += " at " + named[each].address();
    device.mapping = HostMapping::None;
    device.memory = session;
    device.remote = session.get();
  }
  return devices;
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
    if (choice.kind && candidates.empty() &&
        (choice.kind == DeviceKind::Cuda || settings.remoteDevices.empty()))
      fail(nullptr, fmt::format("XMP_DEVICES is '{}', but there is no such device", nameOf(*choice.kind)));
    const Interval mine =
        fairDevices(static_cast<int>(candidates.size()), host.deviceSharers, host.rankAmongSharers);
    result.chosen.assign(candidates.begin() + mine.begin, candidates.begin() + mine.end);
  } else {
    result.chosen = listed(all, choice.listed);
  }
  result.remote = remoteDevices(settings.remoteDevices, host, static_cast<int>(result.openClCount));
  return result;
}

}  // namespace xmp
