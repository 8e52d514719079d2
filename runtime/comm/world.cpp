#include "comm/world.h"

#include <pthread.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "comm/postbox.h"
#include "comm/regions.h"
#include "core/clock.h"

namespace xmp::world {
namespace {

MPI_Comm entire = MPI_COMM_WORLD;
MPI_Comm leaving = MPI_COMM_NULL;  ///< A node that exits early must meet no other collective.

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

}  // namespace

void start(MPI_Comm nodes, bool forAllThreads) {
  mainThread = std::this_thread::get_id();
  pthread_atfork(nullptr, nullptr, [] { isChild = true; });
  int isUp = 0;
  MPI_Initialized(&isUp);
  // Without mpirun, MPI would start a daemon: a child for which the program's own wait() would never return.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", /*overwrite=*/0);
  // MPI's look at the hardware would load every OpenCL driver.
  setenv("HWLOC_COMPONENTS", "-opencl,-gl", /*overwrite=*/0);
  setenv("OMPI_MCA_osc_rdma_max_attach", std::to_string(kMostRegions + 1).c_str(), /*overwrite=*/0);
  int provided = 0;
  if (isUp == 0)
    MPI_Init_thread(nullptr, nullptr, forAllThreads ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED, &provided);
  // The program may free its own.
  if (nodes != MPI_COMM_WORLD) MPI_Comm_dup(nodes, &entire);
  MPI_Comm_dup(entire, &leaving);
}

MPI_Comm communicator() { return entire; }

bool isEntire(MPI_Comm nodes) {
  int likeness = MPI_UNEQUAL;
  MPI_Comm_compare(nodes, entire, &likeness);
  return likeness == MPI_IDENT || likeness == MPI_CONGRUENT;
}

void awaitAll(const std::function<void()>& whenLate) {
  constexpr double kPatience = 3;
  std::fflush(nullptr);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(leaving, &request);
  double deadline = now() + kPatience;
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    if (now() > deadline) {
      deadline = HUGE_VAL;
      whenLate();
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void stop() { MPI_Finalize(); }

void abort(int status) {
  // Only the main thread may call MPI. The launcher also ends a job when a rank exits with a failure.
  if (std::this_thread::get_id() == mainThread && !isChild) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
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

std::vector<std::string> gather(const std::string& bytes) {
  const std::vector<Index> lengths = NodeSet::everyone().gather(std::ssize(bytes));
  std::vector<std::string> parts(rank() == 0 ? size() : 0);
  Postbox postbox;
  for (int node = 0; node < std::ssize(parts); ++node)
    postbox.receive(node, parts[node].assign(lengths[node], '\0'));
  postbox.send(0, bytes);
  postbox.wait();
  return parts;
}

HostGathering gatherOnHost(const std::string& bytes) {
  static MPI_Comm host = MPI_COMM_NULL;
  if (host == MPI_COMM_NULL) MPI_Comm_split_type(entire, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const auto length = static_cast<int>(bytes.size());
  std::string all(bytes.size() * sizeOf(host), '\0');
  MPI_Allgather(bytes.data(), length, MPI_BYTE, all.data(), length, MPI_BYTE, host);
  HostGathering result{{}, rankIn(host)};
  for (size_t start = 0; start < all.size(); start += length)
    result.bytes.push_back(all.substr(start, length));
  return result;
}

}  // namespace xmp::world
