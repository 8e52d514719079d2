#include "comm/cores.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "balance/host_share.h"
#include "comm/world.h"

namespace xmp {
namespace {

/// A '1' at the first hardware thread of each core that a process may run on.
std::string coreMarks(pid_t process) {
  cpu_set_t allowed{};
  sched_getaffinity(process, sizeof allowed, &allowed);
  std::string marks(CPU_SETSIZE, '0');
  for (size_t thread = 0; thread < marks.size(); ++thread) {
    if (!CPU_ISSET(thread, &allowed)) continue;
    size_t first = thread;
    std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", thread)) >>
        first;
    marks.at(first) = '1';
  }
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

}  // namespace

HostShare shareHost() {
  const auto [marks, rank] = world::gatherOnHost(coreMarks(0));
  std::vector<CoreSet> ranks;
  CoreSet bound;
  for (const std::string& each : marks) {
    ranks.push_back(coresIn(each));
    bound.insert(ranks.back().begin(), ranks.back().end());
  }
  const std::vector<std::string> views = world::gatherOnHost(deviceViewMark()).bytes;
  return {rank,
          static_cast<int>(ranks.size()),
          fairCores(ranks, rank),
          static_cast<int>(bound.size()),
          static_cast<int>(coresIn(coreMarks(getppid())).size()),
          static_cast<int>(std::ranges::count(views, views[rank])),
          static_cast<int>(std::count(views.begin(), views.begin() + rank, views[rank]))};
}

}  // namespace xmp
