#include "comm/notices.h"

#include <thread>

#include "comm/node_set.h"
#include "comm/world.h"
#include "core/clock.h"

namespace xmp::notices {
namespace {

using std::chrono::milliseconds;

struct State {
  MPI_Comm communicator = MPI_COMM_NULL;
  std::thread::id mainThread;
} state;

/// The lowest rank that claims a failure within some seconds, or the number of nodes.
int lowestClaim(double seconds) {
  int lowest = world::size();
  for (const double until = now() + seconds;;) {
    int hasCome = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, kFailureTag, state.communicator, &hasCome, &status);
    if (hasCome != 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, kFailureTag, state.communicator, MPI_STATUS_IGNORE);
      lowest = std::min(lowest, status.MPI_SOURCE);
    } else if (now() < until) {
      std::this_thread::sleep_for(milliseconds(1));
    } else {
      return lowest;
    }
  }
}

}  // namespace

void start() { state = {NodeSet::everyone().communicator(), std::this_thread::get_id()}; }

void stop() { state.communicator = MPI_COMM_NULL; }

bool claimFailure() {
  if (world::isForked()) return true;
  const int rank = world::rank();
  if (state.communicator == MPI_COMM_NULL || std::this_thread::get_id() != state.mainThread) {
    // An earlier node's abort ends this one during the wait.
    std::this_thread::sleep_for(milliseconds(500) * std::min(rank, 4));
    return true;
  }
  // Most errors are met by all nodes at once, and then only the first sends anything.
  if (lowestClaim(rank == 0 ? 0 : 0.2) != world::size()) return false;
  for (int other = 0; other < world::size(); ++other) {
    if (other == rank) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, other, kFailureTag, state.communicator, &request);
    MPI_Request_free(&request);
  }
  return lowestClaim(rank == 0 ? 0 : 0.3) > rank;
}

}  // namespace xmp::notices
