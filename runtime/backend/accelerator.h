#pragma once

#include <map>
#include <ranges>

#include "backend/discovery.h"
#include "graph/remote/wire.h"

namespace xmp {

/// A device, as the host's threads see it. Its methods may wait for the thread that drives it, so that thread
/// must call only submit() and post(). Never destroyed.
class Accelerator {
 public:
  /// Whether, and how promptly, the device runs a kernel.
  struct Readiness {
    std::string obstacle;
    double emptySeconds = 0;  ///< Of a run with no iterations, on the device's thread.
    double latency = 0;       ///< Of the same, as the host sees it.
    ThreadGrid resident{};    ///< The groups that fill the device.
    XMP_ON_WIRE(obstacle, emptySeconds, latency, resident)
  };

  explicit Accelerator(Device device) : device_(std::move(device)) {}
  virtual ~Accelerator() = default;
  const Device& device() const { return device_; }

  /// The first call builds the kernel and runs it without iterations.
  const Readiness& prepare(const xmp_rt_kernel& kernel) {
    const auto known = readiness_.find(&kernel);
    return known != readiness_.end() ? known->second : readiness_[&kernel] = build(kernel);
  }
  bool hasPrepared(const xmp_rt_kernel& kernel) const { return readiness_.contains(&kernel); }
  /// 0 if there is no room.
  uintptr_t allocate(Index bytes) {
    const uintptr_t buffer = makeBuffer(bytes);
    addresses_.erase(buffer);
    return buffer;
  }
  /// As Driver::addressOf(). Only for the program's thread.
  uintptr_t addressOf(uintptr_t buffer) {
    uintptr_t& address = addresses_[buffer];
    return address != 0 ? address : address = locate(buffer);
  }

  // These are as for a DeviceThread.
  virtual bool hasStarted() const = 0;
  virtual Event submit(Task task) = 0;
  virtual void post(std::function<void()> errand) = 0;
  virtual double secondsPerByte() const = 0;

  /// As Driver::allocateMapped(), but each call may give the same memory.
  virtual void* mappedRoom(Index /*bytes*/) { return nullptr; }
  /// As Driver::reach().
  virtual bool reaches(const Device& /*other*/) { return false; }

 private:
  virtual Readiness build(const xmp_rt_kernel& kernel) = 0;
  virtual uintptr_t makeBuffer(Index bytes) = 0;
  virtual uintptr_t locate(uintptr_t buffer) = 0;

  Device device_;
  std::map<const xmp_rt_kernel*, Readiness> readiness_;
  std::map<uintptr_t, uintptr_t> addresses_;  ///< By buffer.
};

/// A rank's devices, by their numbers.
using Accelerators = std::vector<std::unique_ptr<Accelerator>>;
using AcceleratorView = std::ranges::transform_view<std::ranges::ref_view<Accelerators>,
                                                    Accelerator& (*)(const std::unique_ptr<Accelerator>&)>;

}  // namespace xmp
