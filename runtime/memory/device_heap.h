#pragma once

#include <deque>
#include <utility>

#include "graph/task_graph.h"

namespace xmp {

struct Buffer {
  uintptr_t handle = 0;  ///< 0: none.
  Index bytes = 0;
};

/// Accounts for one device's memory. Never destroyed while it has lent anything.
class DeviceHeap {
 public:
  /// A buffer on loan. Tasks may go on using it after it is returned: the graph orders them with the next
  /// user's.
  class Scratch {
   public:
    Scratch() = default;
    Scratch(DeviceHeap& heap, Buffer buffer) : heap_(&heap), buffer_(buffer) {}
    Scratch(Scratch&& other) noexcept : heap_(other.heap_), buffer_(std::exchange(other.buffer_, {})) {}
    Scratch& operator=(Scratch&& other) noexcept {
      std::swap(heap_, other.heap_);
      std::swap(buffer_, other.buffer_);
      return *this;
    }
    ~Scratch() {
      if (*this) heap_->takeBack(buffer_);
    }

    explicit operator bool() const { return buffer_.handle != 0; }
    DeviceAddress address() const { return {buffer_.handle}; }
    Index bytes() const { return buffer_.bytes; }

   private:
    DeviceHeap* heap_ = nullptr;
    Buffer buffer_;
  };

  DeviceHeap(TaskGraph& graph, size_t device)
      : graph_(graph), device_(device), capacity_(graph.machine.traits[device].memoryBytes) {}

  /// Both give none if there is no room. They may wait for the device, unless a returned loan will do.
  Buffer allocate(Index bytes);
  Scratch borrow(Index bytes);
  void free(Buffer buffer);

  /// The most that arrays could take, if all others made way. It falls whenever the device refuses what
  /// should have fitted, since others may be using it too.
  Index capacity() const { return capacity_ - lent_; }
  Index largestBuffer() const { return graph_.machine.traits[device_].largestBuffer; }

 private:
  void takeBack(Buffer buffer);

  TaskGraph& graph_;
  size_t device_;
  Index capacity_;
  Index used_ = 0, lent_ = 0;
  std::deque<Buffer> returned_;  ///< The latest last.
  Events frees_;
};

}  // namespace xmp
