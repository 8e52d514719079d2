#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace xmp {

class Queue;

/// A place in a queue.
struct Event {
  Queue* queue = nullptr;
  long number = 0;

  bool isDone() const;
  void wait() const;
};
using Events = std::vector<Event>;
void waitFor(const Events& events);

/// Commands that one thread carries out in order. Any thread may push them, a command too.
/// A command may wait for one that was pushed earlier, on any queue.
class Queue {
 public:
  Event push(std::function<void()> command);
  /// Carries out commands for ever, and sleeps when there are none.
  [[noreturn]] void serve();
  /// Starts no further command, and gives the one under way a moment to end. It takes no lock.
  void halt();

 private:
  friend struct Event;
  std::mutex mutex_;
  std::condition_variable pushed_, done_;
  std::deque<std::function<void()>> commands_;
  std::atomic<long> pushedCount_ = 0, doneCount_ = 0;
  std::atomic<bool> isHalted_ = false, isRunning_ = false;
};

}  // namespace xmp
