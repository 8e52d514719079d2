#pragma once

#include <atomic>
#include <cfenv>
#include <functional>
#include <thread>
#include <vector>

#include "backend/openmp.h"

namespace xmp {

/// The CPU workers: the calling thread, and threads that sleep between jobs. Never destroyed.
class CpuPool {
 public:
  explicit CpuPool(int workers);

  int workers() const { return static_cast<int>(helpers_.size()) + 1; }
  /// Calls `job` with each number below `count`, which is at most workers(), all at once. Waits for them.
  /// All round as the caller does.
  void run(int count, const std::function<void(int)>& job);
  /// Keeps each worker on its core. The calling thread stays free, since the threads and processes that it
  /// starts would inherit its binding. It returns to its core whenever a job finds it elsewhere.
  void pin(std::vector<int> cores);
  /// For the calling thread, before it wakes a thread that is pinned elsewhere.
  void returnToCore() const;

  /// Unless null, it runs the jobs in place of the pool's own threads, on as many as it has.
  std::function<void(int, const openmp::Job&)> standIn;

 private:
  struct alignas(64) Helper {
    std::atomic<int> busy = 0;
    pthread_t thread = 0;
  };
  void startThreads();
  void serve(int worker);

  std::vector<Helper> helpers_;
  const std::function<void(int)>* job_ = nullptr;
  std::vector<int> cores_;  ///< By worker. Empty: they are not pinned.
  femode_t modes_{};
  int forksAtStart_ = 0;
};

}  // namespace xmp
