#pragma once

#include <csignal>

#include "core/threads.h"

namespace xmp {

/// Threads that start while it lives are the runtime's, and leave signals to the program's own. A handler
/// that ran on a worker, and called `exit`, would wait for that worker.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigfillset(&held);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&held, fault);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  ~SignalsHeld() {
    claimThreads(earlier_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;

 private:
  sigset_t before_{};
  std::set<pid_t> earlier_ = allThreads();
};

}  // namespace xmp
