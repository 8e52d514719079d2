#include "comm/notices.h"

#include <atomic>
#include <thread>

#include "comm/node_set.h"
#include "comm/world.h"
#include "core/clock.h"
#include "core/signals.h"

namespace xmp::notices {
namespace {

using std::chrono::milliseconds;

struct State {
  MPI_Comm communicator = MPI_COMM_NULL;
  std::thread::id mainThread;
  MPI_Request departure = MPI_REQUEST_NULL;
  /// MPI fills this in while the main thread is blocked in any of its calls. So the watching thread needs no
  /// call of its own, for which the program would need MPI_THREAD_MULTIPLE.
  std::atomic<long> previousMeetings = -1;
  long ownMeetings = 0;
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

void tell(int rank, Tag tag, const void* data, int bytes) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data, bytes, MPI_BYTE, rank, tag, state.communicator, &request);
  MPI_Request_free(&request);
}

}  // namespace

void start(std::function<void(int, long)> afterDeparture) {
  if (world::size() == 1) return;
  state.communicator = NodeSet::everyone().communicator();
  state.mainThread = std::this_thread::get_id();
  const int previous = (world::rank() + world::size() - 1) % world::size();
  MPI_Irecv(&state.previousMeetings, sizeof(long), MPI_BYTE, previous, kDepartureTag, state.communicator,
            &state.departure);
  const SignalsHeld held;
  std::thread([previous, judge = std::move(afterDeparture)] {
    for (;; std::this_thread::sleep_for(milliseconds(500)))
      if (const long meetings = state.previousMeetings; meetings >= 0) judge(previous, meetings);
  }).detach();
}

void stop() {
  if (state.communicator == MPI_COMM_NULL) return;
  state.communicator = MPI_COMM_NULL;
  MPI_Cancel(&state.departure);
  MPI_Wait(&state.departure, MPI_STATUS_IGNORE);
}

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
  for (int other = 0; other < world::size(); ++other)
    if (other != rank) tell(other, kFailureTag, nullptr, 0);
  return lowestClaim(rank == 0 ? 0 : 0.3) > rank;
}

void depart(long meetings) {
  state.ownMeetings = meetings;
  tell((world::rank() + 1) % world::size(), kDepartureTag, &state.ownMeetings, sizeof(long));
}

}  // namespace xmp::notices
