// A device back end implements Driver. A DeviceThread is its only caller.
#pragma once

#include <optional>

#include "graph/task.h"

namespace xmp {

/// The entries at xmp_rt_kernel's `cuda`: the kernel, and where its object lists the constructor that
/// registers it.
enum CudaEntry { kCudaFunction, kCudaConstructor };

struct Transfer {
  void* host = nullptr;
  DeviceAddress there;
  Index bytes = 0;
  bool isUpload = false;
};

/// What CUDA and OpenCL do differently. Call it only on the device's own thread. Methods that return a string
/// return why they failed, or nothing.
class Driver {
 public:
  virtual ~Driver() = default;

  // These start a command in a stream, and need not wait for it.

  virtual std::string launch(const KernelCall& call) = 0;
  /// Starts all of a run of kernels, in order, with one command. Absent if it starts none, as where it has
  /// seldom met that run with those arguments.
  virtual std::optional<std::string> replay(std::span<const KernelCall* const> /*run*/) {
    return std::nullopt;
  }
  virtual std::string transfer(Stream stream, const Transfer& transfer) = 0;
  virtual std::string copy(Stream stream, std::span<const BlockCopy> blocks) = 0;
  /// `peer` is the other device's number among those of its kind.
  virtual std::string copyFromPeer(Stream /*stream*/, int /*peer*/, const PeerCopy& /*copy*/) {
    return "it has no peers";
  }

  /// Marks the end of the commands that a stream has been given.
  virtual std::string mark(Stream stream) = 0;
  /// Absent until the stream has passed its oldest mark, which is then forgotten.
  virtual std::optional<std::string> passMark(Stream stream) = 0;
  /// Has `notify` called, on any thread, once it may have. False if the caller should poll instead. `notify`
  /// must last.
  virtual bool notifyAtMark(Stream /*stream*/, const std::function<void()>& /*notify*/) { return false; }

  // These have finished when they return.

  virtual std::string build(const xmp_rt_kernel& kernel) = 0;
  /// The groups of a built kernel which fill the device.
  virtual ThreadGrid residentGrid(const xmp_rt_kernel& kernel) = 0;
  /// 0 if there is no room.
  virtual uintptr_t allocate(Index bytes) = 0;
  /// The number that a kernel can turn into a pointer to a buffer. 0 if there is none.
  virtual uintptr_t addressOf(uintptr_t buffer) { return buffer; }
  virtual void free(uintptr_t buffer, Index bytes) = 0;
  /// Page-locked host memory, and host memory that kernels share with the host as they run. Null if there is
  /// none. Neither is ever freed.
  virtual void* allocatePinned(Index bytes) = 0;
  virtual void* allocateMapped(Index bytes) = 0;
  /// It may fail, as where the program has pinned the memory itself. That costs only speed.
  virtual void setPinning(const Pinning& /*pinning*/) {}
  /// Lets kernels use another device's memory, if their atomic operations hold there.
  virtual bool reach(int /*device*/) { return false; }
};

/// For the program's own thread: its CUDA calls go to this device, and they have all finished.
void useCudaDevice(int device);
std::string finishCudaWork(int device);

}  // namespace xmp
