#pragma once

#include <atomic>
#include <cfenv>
#include <functional>
#include <thread>
#include <vector>

namespace xmp {

/// The CPU workers: the calling thread, and threads that sleep between jobs. Never destroyed.
class CpuPool {
 public:
  explicit CpuPool(int workers);

  int workers() const { return static_cast<int>(helpers_.size()) + 1; }
  /// Calls `job` with each number below `count`, which is at most workers(), all at once. Waits for them.
  /// All round as the caller does.
  void run(int count, const std::function<void(int)>& job);

 private:
  struct alignas(64) Helper {
    std::atomic<int> busy = 0;
  };
  void startThreads();
  void serve(int worker);

  std::vector<Helper> helpers_;
  const std::function<void(int)>* job_ = nullptr;
  femode_t modes_{};
  int forksAtStart_ = 0;
};

}  // namespace xmp
