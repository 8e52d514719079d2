#pragma once

#include <utility>

#include "exec/offers.h"
#include "pgas/halos.h"
#include "pgas/images/images.h"
#include "pgas/procedures/call.h"

namespace xmp {

/// Owns the runtime's parts, and gives each those that it needs. Only the C interface's entry points fetch
/// it.
class Process {
 public:
  /// While it lives, `exit` on another thread waits.
  struct Locked {
    Process* operator->() const { return &process; }
    Process& process;
    std::lock_guard<ExitGate> working{process.workers.memory.gate};
  };

  /// Starts the runtime on the first call, which is collective.
  static Process& get(MPI_Comm nodes = MPI_COMM_WORLD) {
    Process* const ready = ready_.load(std::memory_order_acquire);
    return ready != nullptr ? *ready : start(nodes);
  }
  static bool hasStarted() { return hasStarted_; }
  /// As get(), for a directive: stops the run unless the main thread is calling.
  static Process& at(const xmp_rt_site* site);
  /// As at(), for one that launches or communicates.
  static Locked lockedAt(const xmp_rt_site* site) { return {at(site)}; }
  /// Null before the start, and on other threads: the main one acquires for them.
  static Workers* mainWorkers();
  static bool isMainThread() { return mainWorkers() != nullptr; }
  /// The calling thread's, outermost first.
  static std::vector<Loop>& openLoops() {
    static thread_local auto& loops = *new std::vector<Loop>;  // Outlives the program's exit handlers.
    return loops;
  }
  /// Null unless the innermost is the one at this site, and has several nodes.
  static Loop* dividedLoopAt(const xmp_rt_site* site) {
    std::vector<Loop>& loops = openLoops();
    return !loops.empty() && loops.back().site == site && loops.back().executing->size() > 1 ? &loops.back()
                                                                                             : nullptr;
  }
  /// Of a descriptor: as Descriptors::find(), without starting the runtime.
  template <class Kind>
  static Kind* described(void* descriptor) {
    return hasStarted_ ? get().descriptors.find<Kind>(descriptor) : nullptr;
  }
  /// Calls `routine` with a RoutineCall and then these arguments.
  template <class Routine, class... Arguments>
  static auto runRoutine(const xmp_rt_site* site, const char* name, Routine routine, Arguments... arguments) {
    const Locked process = lockedAt(site);
    const HandOver atEnd{process->workers.memory.residency};
    return routine(RoutineCall(site, name, process->executing.nodes(), process->routines_), arguments...);
  }

  /// As xmp_rt_fall_back, where there is nothing to warn of.
  static int leaveToHost() {
    XMP_RT_HOST(xmp_rt_host_any(1));
    return 0;
  }
  /// Whether to test a launch by its slices. A check's probes tell more. And a slice must read only what the
  /// node holds, or else the launch is called off anyway. `hasTests` is as for xmp_rt_run_sliced.
  bool mayRunSlices(const xmp_rt_launch& launch, bool hasTests);

  /// Collective. The last call, as the process exits with this status.
  void finish(int status);
  /// A lasting site for the call of a routine. Null for a null file.
  static const xmp_rt_site* siteAt(const char* file, int line);
  /// Of the routine of xmp.h's that has just been entered. Null if the compiler has not told.
  static const xmp_rt_site* takeCaller() { return std::exchange(get().caller, nullptr); }

  Settings settings;
  Workers workers{settings};
  Offers offers{workers};
  ExecutingSet executing;
  std::optional<Checker> checker;
  Collectives collectives{workers.memory, checker};
  Descriptors descriptors;
  Arrays arrays{descriptors, workers, collectives, checker};
  Moves moves{workers.memory, executing, collectives, checker};
  Halos halos{workers, executing, collectives, arrays, moves, checker};
  Images images{workers.memory, executing, collectives};
  const xmp_rt_site* caller = nullptr;
  std::set<const xmp_rt_site*> profiled;
  bool callerAcquires = false;  ///< After the next function that it calls.

 private:
  /// A routine's caller may be code that the compiler has not seen.
  struct HandOver {
    ~HandOver() {
      if (residency.protection.isOn) residency.handOver(true);
    }
    Residency& residency;
  };

  explicit Process(MPI_Comm nodes);
  [[gnu::noinline]] static Process& start(MPI_Comm nodes);
  void prepareForExit();
  static void prepareForFork();

  static inline bool hasStarted_ = false;
  static inline constinit std::atomic<Process*> ready_ = nullptr;
  std::thread::id mainThread_ = std::this_thread::get_id();
  std::map<std::pair<const char*, int>, xmp_rt_site> calls_;
  Routines routines_{workers, collectives, arrays, moves};
};

}  // namespace xmp
