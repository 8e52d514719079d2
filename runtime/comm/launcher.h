// What is particular to the program that has started the job's processes: Open MPI's mpirun and its daemons.
#pragma once

#include <sys/types.h>

namespace xmp::launcher {

/// Whether a process has started this one, directly or not.
bool isAncestor(pid_t process);

/// Whether one of them serves this process.
bool isRunning();

/// Once a host is cut off, mpirun would wait for its daemon for many minutes, and that daemon for mpirun.
/// This ends those that serve this process. With another launcher it does nothing.
void stopWaiting();

}  // namespace xmp::launcher
