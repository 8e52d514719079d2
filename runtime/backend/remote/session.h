#pragma once

#include <CL/cl.h>

#include <array>
#include <atomic>
#include <memory>
#include <span>

#include "backend/driver.h"
#include "backend/remote/daemon.h"

namespace xmp {

/// A device of another machine: its context, its queues and its memory. Never destroyed.
class Session : public DeviceMemory {
 public:
  Session(std::shared_ptr<const Daemon> daemon, cl_device_id device);
  /// One for each of these devices. Ends the job if any cannot be had.
  static std::vector<std::shared_ptr<Session>> open(std::span<const RemoteDevice> devices);

  cl_device_id device() const { return device_; }
  cl_context context() const { return context_; }
  cl_command_queue queue() const { return queue_; }

  /// Ends the job if the daemon is lost.
  void requireConnected() const;
  /// Waits for a kernel or a transfer, given what queueing it gave, and releases its event. Returns why it
  /// failed, or nothing.
  std::string await(cl_int status, cl_event event) const;

  uintptr_t allocate(Index bytes) override;
  void free(uintptr_t buffer, Index bytes) override;
  void transfer(const Transfer& transfer) override;
  void move(DeviceAddress from, DeviceAddress to, Index bytes) override;
  /// Starts a transfer that may run beside any other command, and returns what waits for it. Thread-safe.
  std::function<void()> beginAside(const Transfer& transfer) override;

 private:
  std::function<void()> begin(const Transfer& transfer, cl_command_queue queue) const;

  std::shared_ptr<const Daemon> daemon_;
  cl_device_id device_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  /// A queue sends a command only once the last has been answered, so transfers take turns among several.
  std::array<cl_command_queue, 8> sideQueues_{};
  std::atomic<size_t> turn_ = 0;
};

}  // namespace xmp
