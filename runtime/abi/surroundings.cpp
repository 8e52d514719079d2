#include "abi/surroundings.h"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "base/messages.h"
#include "comm/vendors.h"
#include "comm/world.h"

namespace xmp {
namespace {

/// The value on the first line of a file that has the form `name: value`.
std::string fieldOf(const char* path, std::string_view name) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (const size_t value = line.find_first_not_of(": \t", name.size());
        line.starts_with(name) && value != std::string::npos)
      return line.substr(value);
  return "-";
}

std::string variablesWith(std::initializer_list<std::string_view> starts) {
  std::set<std::string_view> found;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (const std::string_view text = *entry;
        std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); }))
      found.insert(text);
  return found.empty() ? "none" : fmt::format("{}", fmt::join(found, " "));
}

}  // namespace

void describeSurroundings() {
  utsname system{};
  uname(&system);
  const int rank = world::rank();
  if (rank == 0) {
    Dl_info runtime{};
    dladdr(reinterpret_cast<void*>(&describeSurroundings), &runtime);
    inform(rank, fmt::format("xmpdev {} from {}", XMP_VERSION, runtime.dli_fname));
    inform(rank, fmt::format("{}, nodes: {}", vendors::version(), world::size()));
    inform(rank, fmt::format("{} {} on {}, glibc {}, pages of {} bytes, processor: {}, NVIDIA driver: {}",
                             system.sysname, system.release, system.machine, gnu_get_libc_version(),
                             getpagesize(), fieldOf("/proc/cpuinfo", "model name"),
                             fieldOf("/proc/driver/nvidia/version", "NVRM version")));
    inform(rank,
           "settings: " + variablesWith({"XMP_", "STARPU_", "POCL_", "OMP_NUM_THREADS=", "LD_PRELOAD="}));
  }
  inform(rank,
         fmt::format("process {} on {}, may use processors {}, given: {}", getpid(), system.nodename,
                     fieldOf("/proc/self/status", "Cpus_allowed_list"),
                     variablesWith({"CUDA_VISIBLE_DEVICES=", "SLURM_JOB_ID=", "SLURM_CPUS_PER_TASK="})));
}

}  // namespace xmp
