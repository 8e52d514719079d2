#pragma once

#include <mpi.h>

#include <functional>
#include <span>

#include "abi.h"

/// Waits that end the job if the node that they are for has exited. Each pair of nodes counts the messages
/// between them. A node that has waited long tells its count to those that it waits for, and one that has
/// exited, and so is idle, compares that with its own.
namespace xmp::departures {

/// `whileWaiting` is called now and then during a wait, and returns the place in the program, or null.
void start(std::function<const xmp_rt_site*()> whileWaiting);

/// The program has begun to exit. A directive in an exit handler or a destructor must not be taken for the
/// one that other nodes are in.
void beginExit();
/// The directive that a node is in. Its messages carry the tag, which tells the line and whether it is
/// exiting.
struct Place {
  const xmp_rt_site* site = nullptr;
  int tag = 0;
};
Place here();
/// Ends the job if a message's tag shows that just one of the two nodes is exiting, in another directive.
void requireMatch(Place own, int peer, int theirs);
/// For the messages between pairs of nodes that are no steps of a collective.
MPI_Comm dataCommunicator();
/// Sends to one peer and receives from another, as a step of a collective. Either may be -1.
void exchange(int to, std::span<const char> sent, int from, std::span<char> received);

/// This node has begun a communication that the peer must begin too.
void count(int peer);
/// Whether all the requests are complete. `peers` are the nodes on which they depend, and `since` is 0 at
/// a wait's first call.
bool test(std::span<MPI_Request> requests, std::span<const int> peers, double& since,
          MPI_Status* statuses = MPI_STATUSES_IGNORE);
void wait(std::span<MPI_Request> requests, std::span<const int> peers);

/// Collective, at exit. Calls `whenLate` once, unless every node arrives within a few seconds. If it
/// `judges`, the job ends when a node waits for this one.
void leave(bool judges, const std::function<void()>& whenLate);

}  // namespace xmp::departures
