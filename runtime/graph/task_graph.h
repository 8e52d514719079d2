#pragma once

#include <map>

#include "graph/machine.h"

namespace xmp {

/// Orders tasks by the bytes that they use, and hands each to the machine as it comes. A task follows the
/// earlier ones that write what it uses, or read what it writes. Only tasks that may not have ended are
/// remembered. Not thread-safe.
class TaskGraph {
 public:
  explicit TaskGraph(Machine& on) : machine(on) {}

  /// Of a kernel, `task` must list the accesses. Those of any other follow from its command.
  Event add(Task task);
  Event upload(size_t device, const char* name, Upload command, Events after = {});
  Event download(size_t device, const char* name, Download command, Events after = {});
  Event move(size_t device, DeviceAddress from, DeviceAddress to, Index bytes);

  /// Gives a host task its dependences. The caller then has the machine run it.
  HostTask plan(HostTask task);
  /// Both at once.
  template <class Work>
  void run(HostTask task, const Work& work) {
    machine.traits.empty() ? work() : machine.run(plan(std::move(task)), std::cref(work));
  }
  /// Waits until the host may use some of its memory.
  void acquire(Interval bytes, bool writes);
  void wait(const Events& events);
  /// Waits until no task uses host memory.
  void releaseHost();
  void waitForAll();

  /// Whether a task may still be writing to these bytes of the host.
  bool isArriving(Interval bytes) const;
  /// How often the host has needed a task that it had not already waited for.
  Index waits() const { return waits_; }

  Machine& machine;

 private:
  struct Use {
    Interval bytes;
    bool writes = false;
    Event event;
  };
  using Uses = std::vector<Use>;

  /// The accesses that this graph orders.
  void listAccesses(const Task& task);
  Uses& usesOf(const TaskAccess& access);
  Interval extentOf(const TaskAccess& access) const;
  void addDependences(std::span<const TaskAccess> accesses, Events& after);
  void remember(const TaskAccess& access, Event event);

  Uses onHost_;
  std::map<std::pair<int, uintptr_t>, Uses> inBuffers_;
  Events latest_, awaited_;           ///< Of each stream.
  std::vector<TaskAccess> accesses_;  ///< Of the task that is being added.
  Index waits_ = 0;
};

}  // namespace xmp
