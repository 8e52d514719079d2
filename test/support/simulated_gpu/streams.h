// Streams do as little as CUDA allows, as late as it allows: work runs only once something waits for it, on
// the thread that waits. So a missing wait always shows. Any thread may call.
#pragma once

#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace simulated_gpu {

class Stream;

/// The work that a stream had been given at some time.
struct Mark {
  Stream* stream = nullptr;
  size_t count = 0;

  bool isDone() const;
  /// Throws if a kernel of that device has failed.
  void wait() const;
};

/// Never destroyed.
class Stream {
 public:
  /// One that `isBlocking` takes turns with its device's default stream.
  static Stream& create(int device, bool isBlocking);
  /// `device` says whose default stream a null handle is.
  static Stream& of(cudaStream_t handle, int device);
  static void waitForAll(int device);
  /// Makes the handles of a device's streams invalid.
  static void destroyAll(int device);

  int device() const { return device_; }
  void destroy();
  /// Work that throws an Error fails its device.
  Mark enqueue(std::function<void()> work);
  Mark mark();

 private:
  friend struct Mark;
  enum class Kind { Default, Blocking, NonBlocking };
  Stream(int device, Kind kind) : device_(device), kind_(kind) {}

  int device_;
  Kind kind_;
  bool isDestroyed_ = false;
  std::deque<std::function<void()>> pending_;
  size_t given_ = 0, done_ = 0;
  std::mutex running_;
};

}  // namespace simulated_gpu
