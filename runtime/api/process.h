#pragma once

#include <set>
#include <utility>

#include "api/async.h"
#include "api/progress.h"
#include "check/checker.h"
#include "comm/regions.h"
#include "comm/signals.h"
#include "core/executing_set.h"
#include "core/settings.h"
#include "device/workers.h"
#include "images/coarray.h"

namespace xmp {

/// The state that the runtime's parts share.
class Process {
 public:
  /// Starts the runtime on the first call, which is collective.
  static Process& get(MPI_Comm nodes = MPI_COMM_WORLD);
  static bool hasStarted() { return hasStarted_; }
  /// As get(), for a directive: stops the run unless the main thread is calling.
  static Process& at(const xmp_rt_site* site);
  /// As get().node(), for an announcement. Null on other threads: the main one announces for them.
  static Workers* announced();

  /// Starts the workers on the first call.
  Workers& workers();
  /// Its CPU workers, without starting devices.
  CpuPool& cpus();
  /// The workers, perhaps not started.
  Workers& node() { return workers_; }
  /// At each directive or routine in which all of these nodes must take part. `--check` compares their
  /// places, and a hash of the `arguments` on which they must agree.
  void meet(const xmp_rt_site* site, const NodeSet& nodes, const char* routine = nullptr,
            size_t arguments = 0);
  /// For a collective: waits for the reflects under way, and until the host may use an item in this way.
  /// Adds the item to the report's MPI bytes if this node `sends` it.
  void communicate(const xmp_rt_memory& item, xmp_rt_use use, bool sends);

  /// Starts an exchange among the arrays in `memory`, and finishes it unless it is `async`. A null label
  /// keeps it out of the report.
  void run(const std::shared_ptr<Exchange>& exchange, const xmp_rt_label* label, std::vector<Interval> memory,
           Index async);
  /// At a point where nodes meet: other nodes may use the host's copy of what windows expose.
  void yieldExposed();

  /// Between two stretches of work that other images may order themselves by. Their puts are complete
  /// already.
  void endSegment();

  /// Collective. The last call, as the process exits with this status.
  void finish(int status);

  /// A lasting site for the call of a routine.
  const xmp_rt_site* siteAt(const char* file, int line);
  /// Of the routine of xmp.h's that has just been entered. Null if the compiler has not told.
  const xmp_rt_site* takeCaller() { return std::exchange(caller, nullptr); }
  const xmp_rt_site* caller = nullptr;

  ExecutingSet executing;
  Asyncs asyncs;
  std::optional<Regions> regions;       ///< Only in a program that needs them, on several nodes.
  std::map<Index, Coarray> coarrays;    ///< By address.
  std::vector<Window*> coarrayWindows;  ///< In the order in which all nodes have made them.
  Signals signals;
  std::optional<Checker> checker;
  std::set<const xmp_rt_site*> profiled;
  int returned = XMP_RT_RETURN_UNREPLICATED;  ///< What the next function called must bring back.

 private:
  explicit Process(MPI_Comm nodes);

  static inline bool hasStarted_ = false;
  std::thread::id mainThread_ = std::this_thread::get_id();
  std::map<std::pair<const char*, int>, xmp_rt_site> calls_;
  Progress progress_;
  Settings settings_;
  HostShare host_;
  std::vector<char> room_;  ///< For one exchange after another.
  Workers workers_{settings_};
};

}  // namespace xmp
