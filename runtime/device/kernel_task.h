#pragma once

#include <optional>

#include "abi.h"
#include "balance/thread_grid.h"
#include "device/engine.h"
#include "device/storage.h"

namespace xmp {

/// One run of a kernel on one device.
struct KernelCall {
  const xmp_rt_kernel* kernel = nullptr;
  cl_kernel opencl = nullptr;  ///< Null on a CUDA device.
  const void* const* values = nullptr;
  std::vector<DeviceAddress> pointers;  ///< The arrays, then the partial results.
  Index first = 0;
  Index end = 0;
  ThreadGrid grid;
};

/// Starts as it is made, once StarPU has brought the pieces to the device.
class KernelTask {
 public:
  KernelTask(const Device& device, KernelCall call, const PieceModes& pieces);
  KernelTask(const KernelTask&) = delete;
  KernelTask& operator=(const KernelTask&) = delete;
  ~KernelTask() = default;

  /// Must be called once. Returns why the kernel failed, or nothing.
  std::string wait();
  /// In the seconds of xmp_rt_now.
  double finishedAt() const { return finishedAt_; }

 private:
  void runCuda();
  void runOpenCl();

  KernelCall call_;
  starpu_task* task_;
  std::optional<Awake> awake_{std::in_place};
  std::string error_;
  double finishedAt_ = 0;
};

}  // namespace xmp
