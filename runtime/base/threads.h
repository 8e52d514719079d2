#pragma once

#include <sys/types.h>

#include <csignal>
#include <set>

#include "base/inside_runtime.h"
#include "base/interval.h"

/// The runtime's threads, with those of the libraries that it starts, as against the program's own.
namespace xmp {

std::set<pid_t> allThreads();
/// Counts all but the `earlier` ones as the runtime's, and any later one that blocks the same signals as the
/// caller.
void claimThreads(const std::set<pid_t>& earlier);

/// If the main thread ends with `pthread_exit`, the process exits once the program's other threads have
/// ended, although the runtime's remain.
void exitAfterLastThread();
/// The addresses of the calling thread's stack.
Interval ownStack();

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
  SignalsHeld(SignalsHeld&&) = delete;

 private:
  InsideRuntime inside_;
  sigset_t before_{};
  std::set<pid_t> earlier_ = allThreads();
};

}  // namespace xmp
