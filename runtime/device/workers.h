#pragma once

#include <set>

#include "balance/split.h"
#include "core/settings.h"
#include "device/cpu_pool.h"
#include "device/opencl.h"
#include "device/residency.h"

namespace xmp {

/// Memory in which workers leave their partial results for the host to combine.
struct Partials {
  std::vector<std::max_align_t> memory;
  std::unique_ptr<Storage> storage;  ///< Null for the CPU workers'.
};

/// A node's CPU workers and devices, and what they keep from loop to loop. Never destroyed.
struct Workers {
  Workers(const Settings& chosen, const HostShare& host);

  /// Why a device cannot run a kernel, or nothing. The first call builds the kernel.
  std::string obstacle(size_t device, const xmp_rt_kernel& kernel);

  const Settings& settings;
  std::vector<Device> devices;
  std::vector<OpenClKernels> opencl;  ///< One for each device, as is `devicePartials`.
  std::vector<Partials> devicePartials;
  Partials cpuPartials;
  CpuPool cpus;
  Residency residency;
  RatioTuner tuner;
  std::set<const xmp_rt_kernel*> launched;  ///< Kernels that have run on a device.
};

}  // namespace xmp
