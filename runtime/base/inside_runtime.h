#pragma once

#include <atomic>
#include <csignal>

namespace xmp {

/// What the code that stands before the C library must know of the calling thread. A signal's handler may use
/// it.
struct ThreadState {
  int depth = 0;                       ///< Of InsideRuntime's.
  bool isRuntimes = false;             ///< The runtime, or a library that it called, started the thread.
  bool isFromFirst = false;            ///< The program's first thread started it.
  bool startsProgramsThreads = false;  ///< Although it is in the runtime.
  bool runsLoopBody = false;           ///< Likewise.
  bool hasDeferred = false;
  bool isImpatient = false;  ///< Signals are no longer deferred.
  sigset_t deferred{};       ///< Signals that are blocked until it is back in the program's code.

  bool isInRuntime() const { return depth > 0 || isRuntimes; }
  /// Lets their handlers run.
  void deliverDeferred() {
    const sigset_t signals = deferred;
    deferred = {};
    hasDeferred = false;
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  }
};
[[gnu::tls_model("initial-exec"),
  gnu::visibility("hidden")]] inline constinit thread_local ThreadState thisThread;

/// While it lives, this thread runs none of the program's host code, and may hold locks that a page fault
/// would need.
class InsideRuntime {
 public:
  InsideRuntime() { enter(); }
  ~InsideRuntime() { leave(); }
  InsideRuntime(InsideRuntime&&) = delete;

  static void enter() {
    ++thisThread.depth;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  static void leave() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (--thisThread.depth == 0 && thisThread.hasDeferred) thisThread.deliverDeferred();
  }
};

}  // namespace xmp
