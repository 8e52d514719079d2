#pragma once

#include <sys/types.h>

#include <set>

/// The runtime's threads, with those of the libraries that it starts, as against the program's own.
namespace xmp {

std::set<pid_t> allThreads();
/// Counts all but the `earlier` ones as the runtime's, and any later one that blocks the same signals as the
/// caller.
void claimThreads(const std::set<pid_t>& earlier);

/// If the main thread ends with `pthread_exit`, the process exits once the program's other threads have
/// ended, although the runtime's remain.
void exitAfterLastThread();

}  // namespace xmp
