#include "device/cores.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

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

}  // namespace

HostShare shareHost() {
  const auto [marks, rank] = world::gatherOnHost(coreMarks(0));
  std::vector<CoreSet> ranks;
  CoreSet bound;
  for (const std::string& each : marks) {
    ranks.push_back(coresIn(each));
    bound.insert(ranks.back().begin(), ranks.back().end());
  }
  return {rank, static_cast<int>(ranks.size()), fairCores(ranks, rank), static_cast<int>(bound.size()),
          static_cast<int>(coresIn(coreMarks(getppid())).size())};
}

}  // namespace xmp
