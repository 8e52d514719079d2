#include "comm/launcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <thread>

namespace xmp::launcher {
namespace {

/// The nearest first.
std::vector<pid_t> ancestors() {
  std::vector<pid_t> found;
  for (pid_t process = getppid(); process > 0;) {
    found.push_back(process);
    std::ifstream status(fmt::format("/proc/{}/status", process));
    for (std::string word; status >> word && word != "PPid:";) {
    }
    if (!(status >> process)) break;
  }
  return found;
}

bool isOpenMpis(pid_t process) {
  std::error_code ignored;
  const std::string name =
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), ignored).filename();
  return name == "orterun" || name == "orted" || name == "prte" || name == "prted";
}

/// 0 if there is none.
pid_t nearest() {
  // A program that has started its lenders itself has the daemon as its child.
  std::ifstream children(fmt::format("/proc/self/task/{}/children", getpid()));
  std::vector<pid_t> candidates(std::istream_iterator<pid_t>(children), {});
  std::ranges::copy(ancestors(), std::back_inserter(candidates));
  const auto found = std::ranges::find_if(candidates, isOpenMpis);
  return found != candidates.end() ? *found : 0;
}

}  // namespace

bool isAncestor(pid_t process) { return std::ranges::count(ancestors(), process) > 0; }

bool isFirstOfSeveral() {
  // The innermost launcher counts, and an mpirun may itself be a task of Slurm's.
  for (const auto& [rank, size] : {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}})
    if (const char *own = std::getenv(rank), *all = std::getenv(size); own != nullptr && all != nullptr)
      return std::string_view(own) == "0" && std::string_view(all) != "1";
  return false;
}

bool isSlurm() {
  std::string parent;
  std::ifstream(fmt::format("/proc/{}/comm", getppid())) >> parent;
  return parent == "slurmstepd";
}

bool isRunning() { return nearest() != 0; }

void stopWaiting() {
  const pid_t process = nearest();
  if (process == 0) return;
  // Output needs a moment to pass through it.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  // It takes a second signal for an order not to wait. Version 5 takes a third, and passes the first on.
  std::signal(SIGTERM, SIG_IGN);
  for (int signals = 0; signals < 3; ++signals) {
    kill(process, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace xmp::launcher
