#pragma once

#include <map>

#include "backend/device_thread.h"

namespace xmp {

/// A device, as the host's threads see it. Its methods wait for its thread, so that thread must not call
/// them. Never destroyed.
class Accelerator {
 public:
  /// Whether, and how promptly, the device runs a kernel.
  struct Readiness {
    std::string obstacle;
    double emptySeconds = 0;  ///< Of a run with no iterations, on the device's thread.
    double latency = 0;       ///< Of the same, as the host sees it.
    ThreadGrid resident{};    ///< The groups that fill the device.
  };

  Accelerator(Device device, size_t number, Progress& progress)
      : thread(std::move(device), number, progress) {}
  const Device& device() const { return thread.device(); }

  /// The first call builds the kernel and runs it without iterations.
  const Readiness& prepare(const xmp_rt_kernel& kernel);
  bool hasPrepared(const xmp_rt_kernel& kernel) const { return readiness_.contains(&kernel); }
  /// 0 if there is no room.
  uintptr_t allocate(Index bytes);
  /// As Driver::addressOf(). Only for the program's thread.
  uintptr_t addressOf(uintptr_t buffer);
  /// As Driver::allocateMapped(), but each call may give the same memory.
  void* mappedRoom(Index bytes);
  /// As Driver::reach().
  bool reaches(const Device& other);

  DeviceThread thread;

 private:
  void timeEmptyRuns(const xmp_rt_kernel& kernel, Readiness& readiness);

  std::map<const xmp_rt_kernel*, Readiness> readiness_;
  std::map<uintptr_t, uintptr_t> addresses_;  ///< By buffer.
  uintptr_t emptyResults_ = 0;
  std::span<char> mappedRoom_;
  std::map<int, bool> reaches_;
};

}  // namespace xmp
