// What is particular to the program that has started the job's processes: an mpirun and its daemons, or
// Slurm.
#pragma once

#include <sys/types.h>

namespace xmp::launcher {

/// Whether a process has started this one, directly or not.
bool isAncestor(pid_t process);

/// Whether a launcher's variables say that it has started several processes, and this one as the first.
bool isFirstOfSeveral();

/// Whether Slurm has started this process as a task, and so has chosen its cores.
bool isSlurm();

/// Whether Open MPI's mpirun, or a daemon of it, serves this process.
bool isRunning();

/// Once a host is cut off, mpirun would wait for its daemon for many minutes, and that daemon for mpirun.
/// This ends those that serve this process. With another launcher it does nothing.
void stopWaiting();

}  // namespace xmp::launcher
