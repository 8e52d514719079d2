#pragma once

#include <mpi.h>

#include <string>
#include <vector>

/// The entire node set. A process has one, since it can start MPI only once.
namespace xmp::world {

/// Collective. Starts MPI, unless the program has. From then on, fail() ends all nodes, or only a child of
/// `fork`.
void start(MPI_Comm nodes, bool forAllThreads);
/// For the program's own use.
MPI_Comm communicator();
/// For nodes that are exiting, whose messages must match none that the program has left unfinished.
MPI_Comm exitCommunicator();
std::string receiveAtExit(int peer, int tag);
/// Whether a communicator holds the same nodes in the same order.
bool isEntire(MPI_Comm nodes);
/// From now on, a node that fails does not ask the others which of them reports.
void failAlone();
void stop();

/// Whether this process is a child of `fork`, which must not call MPI.
bool isForked();

/// Whether MPI says that it takes addresses in a CUDA device's memory.
bool takesCudaMemory();

int rank();
int size();

/// Collective, at exit. The first node gets every node's bytes; the others get nothing.
std::vector<std::string> gather(const std::string& bytes);

struct HostGathering {
  std::vector<std::string> bytes;
  int rank = 0;  ///< This node's place among them.
};
/// Collective. Every node gets the bytes, all of one length, of the nodes on its host.
HostGathering gatherOnHost(const std::string& bytes);

}  // namespace xmp::world
