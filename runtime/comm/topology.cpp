#include "comm/topology.h"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>

#include <memory>

namespace xmp::topology {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;
Bitmap makeBitmap() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

struct Host {
  Host() {
    hwloc_topology_init(&tree);
    // All ranks must number the cores alike, whichever each may use.
    hwloc_topology_set_flags(
        tree, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    hwloc_topology_load(tree);
    hwloc_get_cpubind(tree, granted.get(), HWLOC_CPUBIND_THREAD);
    const int depth = hwloc_get_type_or_below_depth(tree, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = nullptr; (core = hwloc_get_next_obj_by_depth(tree, depth, core)) != nullptr;) {
      for (int thread = -1; (thread = hwloc_bitmap_next(core->cpuset, thread)) >= 0;) {
        if (thread >= std::ssize(coreOfThread)) coreOfThread.resize(thread + 1, -1);
        coreOfThread[thread] = static_cast<int>(cores.size());
      }
      cores.push_back(core->cpuset);
    }
  }

  CoreSet coresIn(const Bitmap& threads) const {
    CoreSet found;
    for (int core = 0; core < std::ssize(cores); ++core)
      if (hwloc_bitmap_intersects(cores[core], threads.get()) != 0) found.insert(core);
    return found;
  }

  hwloc_topology_t tree = nullptr;
  Bitmap granted = makeBitmap();  ///< The hardware threads that the launcher gave this rank.
  std::vector<hwloc_const_cpuset_t> cores;
  std::vector<int> coreOfThread;
};

const Host& host() {
  static const auto& loaded = *new Host;  // Outlives the program's exit handlers.
  return loaded;
}

}  // namespace

int coreCount() { return static_cast<int>(host().cores.size()); }

CoreSet coresOf(pid_t process) {
  const Bitmap threads = makeBitmap();
  hwloc_linux_get_tid_cpubind(host().tree, process, threads.get());
  return host().coresIn(threads);
}

CoreSet coresNear(const std::string& pciAddress) {
  const Bitmap threads = makeBitmap();
  hwloc_linux_read_path_as_cpumask(("/sys/bus/pci/devices/" + pciAddress + "/local_cpus").c_str(),
                                   threads.get());
  return host().coresIn(threads);
}

int currentCore() {
  const auto thread = static_cast<size_t>(sched_getcpu());
  return thread < host().coreOfThread.size() ? host().coreOfThread[thread] : -1;
}

void pin(pthread_t thread, int core) {
  const Bitmap threads = makeBitmap();
  hwloc_bitmap_and(threads.get(), host().cores[core], host().granted.get());
  hwloc_set_thread_cpubind(host().tree, thread, threads.get(), 0);
}

void visit(int core) {
  const Bitmap before = makeBitmap();
  hwloc_get_cpubind(host().tree, before.get(), HWLOC_CPUBIND_THREAD);
  if (hwloc_bitmap_intersects(before.get(), host().cores[core]) == 0) return;
  pin(pthread_self(), core);
  hwloc_set_cpubind(host().tree, before.get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace xmp::topology
