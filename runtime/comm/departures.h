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
/// Sends to one peer and receives from another, as a step of a collective. Either may be -1.
void exchange(int to, std::span<const char> sent, int from, std::span<char> received);

/// This node has begun a communication that the peer must begin too.
void count(int peer);
/// Whether all the requests are complete. `peers` are the nodes on which they depend, and `since` is 0 at
/// a wait's first call.
bool test(std::span<MPI_Request> requests, std::span<const int> peers, double& since);
void wait(std::span<MPI_Request> requests, std::span<const int> peers);

/// Collective, at exit. Calls `whenLate` once, unless every node arrives within a few seconds. If it
/// `judges`, the job ends when a node waits for this one.
void leave(bool judges, const std::function<void()>& whenLate);

}  // namespace xmp::departures
