#pragma once

#include <deque>
#include <map>

#include "backend/progress.h"
#include "comm/transport.h"

namespace xmp {

/// This rank's side of the tasks of devices that are elsewhere: an upload is a message that it sends, and a
/// download one that it receives. Their events end, in each stream's order, once this rank's part is over.
/// Any thread may call it, except for advance().
class Transfers {
 public:
  struct Route {
    int rank = 0, channel = 0;
    double likelySeconds = 0;  ///< Without any wait for the other side.
  };

  explicit Transfers(Progress& progress) : progress_(progress) {}

  /// A kernel's event lasts until end(). That of any other task that moves no bytes of this rank ends at
  /// once.
  Event add(const Task& task, Route route);
  void end(Event event);
  /// Starts the messages that may start. Returns whether any has started or ended since the last call.
  bool advance(Transport& transport);

 private:
  struct Entry {
    Event event;
    bool hasEnded = false;
    std::optional<Task> task{};  ///< Of a message.
    Route route{};
    std::vector<char> room{};  ///< Stands in for the host's memory.
    double start = 0;
  };
  struct Queue {
    std::deque<Entry> entries;
    std::deque<Entry*> unstarted;
    int running = 0;
  };

  void start(Entry& entry, Transport& transport);
  void arrive(Entry& entry);
  /// With the mutex held.
  void finishEnded(size_t stream);

  Progress& progress_;
  std::mutex mutex_;
  std::map<size_t, Queue> queues_;  ///< By stream. None is empty.
  std::map<size_t, long> counts_;
  bool hasMoved_ = false;
};

}  // namespace xmp
