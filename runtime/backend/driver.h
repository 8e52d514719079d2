// A device back end implements Driver and DeviceMemory. Accelerator is their only caller.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "abi.h"
#include "balance/thread_grid.h"
#include "base/interval.h"
#include "layout/strided.h"

namespace xmp {

/// A place in one device's memory.
struct DeviceAddress {
  uintptr_t buffer = 0;  ///< A CUDA pointer or a cl_mem.
  Index offset = 0;

  DeviceAddress operator+(Index bytes) const { return {buffer, offset + bytes}; }
};

struct Transfer {
  void* host = nullptr;
  DeviceAddress there;
  Index bytes = 0;
  bool isUpload = false;
};

/// Call it only on the device's own thread. Each method has finished when it returns, and a failed copy ends
/// the job.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  /// 0 if there is no room.
  virtual uintptr_t allocate(Index bytes) = 0;
  virtual void free(uintptr_t buffer, Index bytes) = 0;
  virtual void transfer(const Transfer& transfer) = 0;
  virtual void move(DeviceAddress from, DeviceAddress to, Index bytes) = 0;
  /// Starts a transfer beside the other commands, and returns what waits for it. Only for a remote device.
  virtual std::function<void()> beginAside(const Transfer& /*transfer*/) { return {}; }
};

/// One run of a kernel on one device. It owns its arguments.
struct KernelCall {
  const xmp_rt_kernel* kernel = nullptr;
  std::vector<std::string> values{};
  std::vector<DeviceAddress> pointers{};  ///< The arrays, then the partial results.
  Interval indices{};
  ThreadGrid grid{};
  Index earlier = 0;                ///< The groups whose partial results a run of no iterations gathers.
  DeviceAddress domains{}, pool{};  ///< For a kernel that steals.
  void* mappedPool = nullptr;       ///< In place of `pool`.
  bool isFollowed = false;          ///< By another run, whose wait will do for both.
};

/// What CUDA and OpenCL do differently. Call it only on the device's own thread. Methods that return a string
/// return why they failed, or nothing, and have finished when they return.
class Driver {
 public:
  /// A copy within the device. The sides are those of a PackedBlock, and each counts from its buffer's start.
  struct BlockCopy {
    uintptr_t from = 0, to = 0;
    Strided source, target;
  };

  virtual ~Driver() = default;
  virtual std::string build(const xmp_rt_kernel& kernel) = 0;
  virtual std::string run(const KernelCall& call) = 0;
  virtual std::string copy(std::span<const BlockCopy> blocks) = 0;

  /// The groups of a built kernel which fill the device.
  virtual ThreadGrid residentGrid(const xmp_rt_kernel& kernel) = 0;
  /// Host memory that kernels share with the host as they run. Null if there is none. It is never freed.
  virtual void* allocateMapped(Index bytes) = 0;
  /// Lets kernels use another device's memory, if their atomic operations hold there.
  virtual bool reach(int device) = 0;
};

/// For the program's own thread: its CUDA calls go to this device, and they have all finished.
void useCudaDevice(int device);
std::string finishCudaWork(int device);

/// For a CUDA device's own thread. Returns why it failed, or nothing.
std::string transferWithCuda(const Transfer& transfer);

}  // namespace xmp
