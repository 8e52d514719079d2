#include "comm/cores.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "comm/host_ranks.h"
#include "comm/launcher.h"
#include "comm/topology.h"

namespace xmp {
namespace {

/// A '1' for each core that this rank may run on.
std::string coreMarks() {
  std::string marks(topology::coreCount(), '0');
  for (const int core : topology::coresOf(0)) marks[core] = '1';
  return marks;
}

CoreSet coresIn(const std::string& marks) {
  CoreSet cores;
  for (int core = 0; core < std::ssize(marks); ++core)
    if (marks[core] == '1') cores.insert(core);
  return cores;
}

/// Equal on ranks that see the same devices. A launcher such as Slurm hides the others' by a variable, or by
/// forbidding their files, and then each rank's own may have the same numbers. Asking the drivers would start
/// them in programs that use no device.
std::string deviceViewMark() {
  constexpr int kMostGpus = 64;
  std::string view;
  for (const char* name :
       {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"})
    if (const char* value = std::getenv(name)) view += fmt::format("{}={};", name, value);
  for (int gpu = 0; gpu < kMostGpus; ++gpu)
    for (const std::string& file :
         {fmt::format("/dev/nvidia{}", gpu), fmt::format("/dev/dri/renderD{}", 128 + gpu)})
      if (access(file.c_str(), R_OK | W_OK) == 0) view += file;
  return fmt::format("{:016x}", std::hash<std::string>()(view));
}

/// Slurm gives a job's limit as that on the resident set.
long memoryFor(size_t ranks) {
  rlimit limit{};
  getrlimit(RLIMIT_RSS, &limit);
  const rlim_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return static_cast<long>(std::min(installed, limit.rlim_cur) / ranks / 8 * 7);
}

}  // namespace

HostShare shareHost(MPI_Comm job) {
  MPI_Comm host = ranksOnHost(job);
  const auto [marks, rank] = gatherOnHost(host, coreMarks());
  std::vector<CoreSet> ranks;
  CoreSet bound;
  for (const std::string& each : marks) {
    ranks.push_back(coresIn(each));
    bound.insert(ranks.back().begin(), ranks.back().end());
  }
  const std::vector<std::string> views = gatherOnHost(host, deviceViewMark()).bytes;
  MPI_Comm_free(&host);
  const std::vector<int> own = fairCores(ranks, rank);
  return {rank,
          static_cast<int>(ranks.size()),
          std::max(static_cast<int>(own.size()), 1),
          static_cast<int>(bound.size()),
          static_cast<int>(launcher::isSlurm() ? bound.size() : topology::coresOf(getppid()).size()),
          static_cast<int>(std::ranges::count(views, views[rank])),
          static_cast<int>(std::count(views.begin(), views.begin() + rank, views[rank])),
          own,
          memoryFor(ranks.size())};
}

}  // namespace xmp
