#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <string>

#include "balance/host_share.h"

/// This host's cores, through hwloc. They are numbered so that those which share a cache or a memory are
/// neighbours.
namespace xmp::topology {

int coreCount();
/// Those on which a process may run. 0 stands for the calling thread.
CoreSet coresOf(pid_t process);
/// Those nearest to a PCI device. Empty if that is not known.
CoreSet coresNear(const std::string& pciAddress);
/// Where the calling thread is running. It takes no system call.
int currentCore();

/// Keeps a thread on a core. A failure costs only speed, so it is ignored.
void pin(pthread_t thread, int core);
/// Moves the calling thread to a core, and leaves it as free to move as it was.
void visit(int core);

}  // namespace xmp::topology
