// What the functions that stand before the C library's and MPI's have in common. memory/blocks/next.h tells
// how they get there.
#pragma once

#include <atomic>

#include "abi/process.h"
#include "base/inside_runtime.h"
#include "memory/blocks/next.h"

namespace xmp::interposed {

/// Set once pages may be protected, and cleared in a child of `fork`.
inline constinit std::atomic<Workers*> protecting = nullptr;
/// Set once the program has started a thread or installed a signal's handler. Those may use an array at any
/// time.
inline constinit std::atomic<bool> isProgramWatching = false;
/// Set once some thread of the program's has ThreadState::isFromFirst.
inline constinit std::atomic<bool> hasFirstStartedThreads = false;

/// Null unless the program is calling, and pages may be protected.
inline Workers* protectingWorkers() {
  Workers* workers = protecting.load(std::memory_order_relaxed);
  return workers != nullptr && !thisThread.isInRuntime() ? workers : nullptr;
}

/// Makes some bytes usable by a system call. Any of the program's threads may call it.
void acquireForCall(Workers& workers, Interval bytes, xmp_rt_use use);
/// The same for all that a pointer of unknown reach may lead to.
void acquireObject(Workers& workers, Index pointer, xmp_rt_use use);
void noteWatching();

/// Turns page protection on, if all that it needs works in this process. Otherwise data comes home instead.
void startProtecting(Workers& workers);
/// Turns it off for good, and has data come home after each loop.
void stopProtecting();
/// For those: whether calls of MPI come here, and the handler of faults.
bool isMpiInterposed();
void catchFaults(void (*handler)(int, siginfo_t*, void*));
/// For that handler: does what the program, or a library, has asked to be done with a fault.
void passFaultOn(siginfo_t* info, void* context);

}  // namespace xmp::interposed
