#pragma once

#include <functional>

#include "base/settings.h"

namespace xmp {

/// Watches a `pocld`, and ends the job when it is lost. PoCL's client would instead wait for it for ever. Any
/// thread may use it. Never destroyed.
class Daemon {
 public:
  /// Ends the job unless something listens at the address of this device.
  explicit Daemon(RemoteDevice device);

  std::string address() const { return device_.address(); }
  /// Runs `exchange` on a thread of its own, and ends the job if it takes longer than a daemon may to answer.
  void awaitAnswer(const std::function<void()>& exchange) const;
  /// Ends the job if the daemon has closed its connections, or its host is gone.
  void requireOpen() const;
  /// Starts a thread that keeps checking that the daemon is open and answers, and that `isConnected`.
  void watch(std::function<bool()> isConnected) const;
  [[noreturn]] void lose(const std::string& how) const;

 private:
  int connect(int port) const;
  void probe() const;
  void within(int seconds, const char* failure, const std::function<void()>& action) const;

  RemoteDevice device_;
  int line_ = -1;  ///< A connection that carries nothing, and ends when the daemon or its host does.
};

}  // namespace xmp
