#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/inside_runtime.h"

namespace xmp {

/// Keeps `exit` from tearing down what the main thread is working on. Another thread may call it at any time,
/// and so may a signal's handler. It also keeps out the threads that fault on an array meanwhile.
class ExitGate {
 public:
  /// Around the work. They nest. Once another thread is exiting, lock() never returns.
  void lock() {
    InsideRuntime::enter();
    mutex_.lock();
    const std::thread::id exiting = exiting_.load(std::memory_order_relaxed);
    if (depth_ == 0 && exiting != std::thread::id() && exiting != std::this_thread::get_id())
      for (mutex_.unlock();;) pause();
    ++depth_;
  }
  void unlock() {
    --depth_;
    mutex_.unlock();
    InsideRuntime::leave();
  }
  /// For work on behalf of host code, which goes on even while a thread is exiting.
  void lockForHostCode() {
    InsideRuntime::enter();
    mutex_.lock();
    ++depth_;
  }

  /// Undoes that in a child of `fork`, whose only thread has another id.
  void unlockInChild() {
    std::construct_at(&mutex_);
    for (int held = depth_; held > 0; --held) mutex_.lock();
    unlock();
  }

  /// For the main thread.
  bool isAtWork() const { return depth_ > 0; }
  /// For work that waits for other nodes, whose own main threads may have stopped. If another thread has been
  /// exiting for a while, this never returns, and the work counts as interrupted.
  void giveWay() {
    constexpr double kPatience = 0.5;
    // Nor must such a wait keep the program from being interrupted.
    if (!thisThread.hasDeferred) deferredSince_ = 0;
    if (thisThread.hasDeferred && deferredSince_ == 0) deferredSince_ = now();
    if (thisThread.hasDeferred && now() > deferredSince_ + kPatience) {
      thisThread.isImpatient = true;
      thisThread.deliverDeferred();
      thisThread.isImpatient = false;
    }
    const std::thread::id exiting = exiting_;
    if (exiting == std::thread::id() || exiting == std::this_thread::get_id() ||
        now() < closedAt_ + kPatience)
      return;
    for (int held = depth_; held > 0; --held) mutex_.unlock();
    while (true) pause();
  }
  /// For the thread that exits: waits for the work to end. False if it is that work which has been
  /// interrupted.
  bool close() {
    closedAt_ = now();
    exiting_ = std::this_thread::get_id();
    const std::lock_guard lock(mutex_);
    return !isAtWork();
  }

 private:
  std::recursive_mutex mutex_;
  std::atomic<int> depth_ = 0;
  std::atomic<std::thread::id> exiting_;
  std::atomic<double> closedAt_ = 0;
  double deferredSince_ = 0;
};

}  // namespace xmp
