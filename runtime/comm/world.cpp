#include "comm/world.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "base/clock.h"
#include "base/messages.h"
#include "base/threads.h"
#include "comm/launcher.h"
#include "comm/node_set.h"
#include "comm/vendors.h"

namespace xmp::world {
namespace {

MPI_Comm entire = MPI_COMM_WORLD;
MPI_Comm leaving = MPI_COMM_NULL;
MPI_Comm notices = MPI_COMM_NULL;  ///< On which failing nodes choose the one that reports.
std::thread::id mainThread;
bool isChild = false;

int rankIn(MPI_Comm communicator) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

int sizeOf(MPI_Comm communicator) {
  int size = 0;
  MPI_Comm_size(communicator, &size);
  return size;
}

/// The lowest rank that claims a failure within some seconds, or the number of nodes.
int lowestClaim(double seconds) {
  int lowest = size();
  for (const double until = now() + seconds;;) {
    int hasCome = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, kFailureTag, notices, &hasCome, &status);
    if (hasCome != 0) {
      MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, kFailureTag, notices, MPI_STATUS_IGNORE);
      lowest = std::min(lowest, status.MPI_SOURCE);
    } else if (now() < until) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } else {
      return lowest;
    }
  }
}

/// Takes up to half a second on the main thread, and two on another.
bool claimFailure() {
  if (isChild) return true;
  const int rank = world::rank();
  if (notices == MPI_COMM_NULL || std::this_thread::get_id() != mainThread) {
    // An earlier node's abort ends this one during the wait.
    std::this_thread::sleep_for(std::chrono::milliseconds(500) * std::min(rank, 4));
    return true;
  }
  // Most errors are met by all nodes at once, and then only the first sends anything.
  if (lowestClaim(rank == 0 ? 0 : 0.2) != size()) return false;
  for (int other = 0; other < size(); ++other) {
    if (other == rank) continue;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(nullptr, 0, MPI_BYTE, other, kFailureTag, notices, &request);
    MPI_Request_free(&request);
  }
  return lowestClaim(rank == 0 ? 0 : 0.3) > rank;
}

/// Only the main thread may call MPI. The launcher also ends a job when a rank exits with a failure.
void abortJob(int status) {
  if (std::this_thread::get_id() == mainThread && !isChild) MPI_Abort(MPI_COMM_WORLD, status);
}

}  // namespace

void startMpi(bool forAllThreads, bool spawns) {
  int isUp = 0;
  MPI_Initialized(&isUp);
  vendors::prepareStart(spawns);
  // MPI's look at the hardware would load every OpenCL driver.
  setenv("HWLOC_COMPONENTS", "-opencl,-gl", /*overwrite=*/0);
  int provided = 0;
  const SignalsHeld held;
  // The daemon would read the program's input, to pass it to the first process that it starts.
  const int input = spawns ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : -1;
  if (input >= 0 && close(STDIN_FILENO) == 0) open("/dev/null", O_RDONLY);
  // The thread that calls `exit` takes over from the main one.
  if (isUp == 0)
    MPI_Init_thread(nullptr, nullptr, forAllThreads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided);
  if (input >= 0 && dup2(input, STDIN_FILENO) >= 0) close(input);
  if (sizeOf(MPI_COMM_WORLD) == 1 && launcher::isFirstOfSeveral())
    warn(nullptr,
         fmt::format("the launcher has started several ranks, but each runs alone, since it does not suit "
                     "{}; use that MPI's own mpirun, or another --mpi option of srun",
                     vendors::version()));
}

void start(MPI_Comm nodes) {
  mainThread = std::this_thread::get_id();
  pthread_atfork(nullptr, nullptr, [] { isChild = true; });
  const SignalsHeld held;
  // The program may free its own.
  if (nodes != MPI_COMM_WORLD) MPI_Comm_dup(nodes, &entire);
  MPI_Comm_dup(entire, &leaving);
  notices = NodeSet::everyone().communicator();
  setFailureHandler({claimFailure, abortJob});
}

void failAlone() { notices = MPI_COMM_NULL; }

MPI_Comm communicator() { return entire; }
MPI_Comm exitCommunicator() { return leaving; }

bool isEntire(MPI_Comm nodes) {
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(nodes, entire, &likeness);
  return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

bool isForked() { return isChild; }

int rank() {
  static const int kRank = rankIn(entire);
  return kRank;
}

int size() {
  static const int kSize = sizeOf(entire);
  return kSize;
}

std::string receiveAtExit(int peer, int tag) {
  MPI_Status status;
  int length = 0;
  MPI_Probe(peer, tag, leaving, &status);
  MPI_Get_count(&status, MPI_CHAR, &length);
  std::string bytes(length, '\0');
  MPI_Recv(bytes.data(), length, MPI_CHAR, peer, tag, leaving, MPI_STATUS_IGNORE);
  return bytes;
}

std::vector<std::string> gather(const std::string& bytes) {
  if (rank() != 0) {
    MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, 0, kDataTag, leaving);
    return {};
  }
  std::vector<std::string> parts{bytes};
  for (int node = 1; node < size(); ++node) parts.push_back(receiveAtExit(node, kDataTag));
  return parts;
}

}  // namespace xmp::world
