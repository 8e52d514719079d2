#include "backend/queue.h"

#include <unistd.h>

#include "base/clock.h"

namespace xmp {

bool Event::isDone() const { return queue == nullptr || queue->doneCount_ >= number; }

void Event::wait() const {
  const auto finished = [this] { return isDone(); };
  if (pollBriefly(finished)) return;
  std::unique_lock lock(queue->mutex_);
  queue->done_.wait(lock, finished);
}

void waitFor(const Events& events) {
  for (const Event& event : events) event.wait();
}

Event Queue::push(std::function<void()> command) {
  std::unique_lock lock(mutex_);
  commands_.push_back(std::move(command));
  const Event event{this, ++pushedCount_};
  lock.unlock();
  pushed_.notify_one();
  return event;
}

void Queue::halt() {
  constexpr double kPatience = 2;
  if (isHalted_.exchange(true)) return;
  for (const double until = now() + kPatience; isRunning_ && now() < until;) usleep(1000);
}

void Queue::serve() {
  const auto hasWork = [this] { return pushedCount_ > doneCount_; };
  while (true) {
    pollBriefly(hasWork);
    std::unique_lock lock(mutex_);
    pushed_.wait(lock, hasWork);
    std::function<void()> command = std::move(commands_.front());
    commands_.pop_front();
    lock.unlock();
    isRunning_ = true;
    while (isHalted_) {
      isRunning_ = false;
      pause();
    }
    command();
    isRunning_ = false;
    command = nullptr;
    lock.lock();
    ++doneCount_;
    lock.unlock();
    done_.notify_all();
  }
}

}  // namespace xmp
