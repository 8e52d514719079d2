#pragma once

#include <CL/cl.h>

#include <memory>
#include <span>

#include "backend/remote/daemon.h"
#include "base/interval.h"

namespace xmp {

/// A device of another machine, and its context. Never destroyed.
class Session {
 public:
  /// A daemon holds a whole message in memory, and answers nobody while it makes room for one.
  static constexpr Index kLargestMessage = 16 << 20;

  Session(std::shared_ptr<const Daemon> daemon, cl_device_id device);
  /// One for each of these devices. Ends the job if any cannot be had.
  static std::vector<std::shared_ptr<Session>> open(std::span<const RemoteDevice> devices);

  cl_device_id device() const { return device_; }
  cl_context context() const { return context_; }

  /// Ends the job if the daemon is lost.
  void requireConnected() const;
  /// Why a command that has ended with this status failed, or nothing. Its queue must keep times.
  std::string outcomeOf(cl_int status, cl_event event) const;

 private:
  std::shared_ptr<const Daemon> daemon_;
  cl_device_id device_;
  cl_context context_ = nullptr;
};

}  // namespace xmp
