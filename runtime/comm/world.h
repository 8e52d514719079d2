#pragma once

#include <mpi.h>

#include <string>
#include <vector>

/// The entire node set. A process has one, since it can start MPI only once.
namespace xmp::world {

/// Collective. Does nothing if MPI has been started. `spawns`: this process is to start others.
void startMpi(bool forAllThreads, bool spawns = false);
/// Collective, after that. From then on, fail() ends all nodes, or only a child of `fork`.
void start(MPI_Comm nodes);
/// For the program's own use.
MPI_Comm communicator();
/// For nodes that are exiting, whose messages must match none that the program has left unfinished.
MPI_Comm exitCommunicator();
std::string receiveAtExit(int peer, int tag);
/// Whether a communicator holds the same nodes in the same order.
bool isEntire(MPI_Comm nodes);
/// From now on, a node that fails does not ask the others which of them reports.
void failAlone();

/// Whether this process is a child of `fork`, which must not call MPI.
bool isForked();

int rank();
int size();

/// Collective, at exit. The first node gets every node's bytes; the others get nothing.
std::vector<std::string> gather(const std::string& bytes);

}  // namespace xmp::world
