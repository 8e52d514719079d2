#pragma once

#include <array>
#include <climits>
#include <condition_variable>
#include <mutex>

#include "base/clock.h"
#include "graph/task.h"
#include "layout/copies.h"

namespace xmp {

/// Lets threads sleep until a condition on atomic variables holds. Ringing it costs nothing while none
/// sleeps.
class Doorbell {
 public:
  template <class Condition>
  void sleepUntil(Condition holds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    rung_.wait(lock, holds);
    --sleepers_;
  }
  template <class Condition>
  void sleepUntil(Condition holds, double mostSeconds) {
    std::unique_lock lock(mutex_);
    ++sleepers_;
    rung_.wait_for(lock, std::chrono::duration<double>(mostSeconds), holds);
    --sleepers_;
  }
  template <class Condition>
  void await(Condition holds) {
    if (!pollBriefly(holds)) sleepUntil(holds);
  }
  /// Call it after changing the variables.
  void ring() {
    if (sleepers_ == 0) return;
    std::unique_lock(mutex_).unlock();
    rung_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  std::atomic<int> sleepers_ = 0;
};

/// Which of the devices' tasks have ended. Any thread may use it.
class Progress {
 public:
  bool isDone(Event event) const { return streams_[event.streamIndex()].done >= event.number; }
  void wait(Event event) {
    std::atomic<long>& wanted = streams_[event.streamIndex()].wanted;
    if (pollBriefly([&] { return isDone(event); })) return;
    host_.sleepUntil([&] {
      if (event.number < wanted) wanted = event.number;
      return isDone(event);
    });
  }
  void finish(Event event) {
    Counts& stream = streams_[event.streamIndex()];
    stream.done = event.number;
    if (stream.wanted <= event.number) {
      stream.wanted = LONG_MAX;
      host_.ring();
    }
    noteChange();
  }

  /// For the devices' threads: something has happened that may let one of them go on.
  void noteChange() {
    ++changes_;
    devices_.ring();
  }
  long changes() const { return changes_; }
  /// As Doorbell::sleepUntil().
  void sleepUntilChange(long since, auto... mostSeconds) {
    devices_.sleepUntil([&] { return changes_ != since; }, mostSeconds...);
  }

 private:
  struct alignas(64) Counts {
    std::atomic<long> done = 0;
    std::atomic<long> wanted = LONG_MAX;  ///< The earliest that a sleeping host thread waits for.
  };
  std::array<Counts, kStreams * kMostDevices> streams_;
  alignas(64) std::atomic<long> changes_ = 0;
  Doorbell host_, devices_;
};

}  // namespace xmp
