#pragma once

#include "balance/steal/domain.h"
#include "balance/steal/task_pool.h"
#include "exec/execution.h"
#include "exec/steal/link.h"
#include "plan/footprint_analysis.h"

namespace xmp {

/// One attempt at a loop that steals. It gives the CPU workers and each device a Domain, and links them by a
/// TaskPool.
class StealAttempt {
 public:
  /// CPU workers number `threads`. A device's stacks have room for at least `capacity` tasks.
  StealAttempt(Workers& workers, const xmp_rt_launch& request, const Team& team, Link link, int threads,
               Index capacity);

  /// False if some device has no room for even one stack.
  bool fits() const { return fits_; }
  /// Of the smallest stack on a device.
  Index capacity() const;
  /// Runs all of `share`, whose data the workers have or are getting. False if a stack overflowed.
  bool run(Execution& execution, const Share& share);
  /// Gives the call what each worker did.
  void account(Call& call) const;

 private:
  /// A device.
  struct Member {
    size_t worker = 0;
    size_t number = 0;
    Accelerator* device = nullptr;
    DeviceHeap::Scratch room;
    DomainShape shape;
    Index threads = 1;  ///< Of a group.
    std::deque<Domain> domains{};
    size_t pool = 0;
    Index launches = 0, loans = 0;  ///< The latter are batches that the host has brought it.
    double seconds = 0, lastSeconds = 0, finished = 0;

    DeviceAddress addressOf(size_t domain) const;
  };

  bool enlist(size_t worker, size_t number, Index capacity);
  void openPools(int threads);
  /// Plans a kernel, between the copies of its domains' heads.
  void start(Member& member, Execution& execution, const Share& share);
  /// Waits for them, and for what start() has planned.
  void copyPools(bool toDevices);
  bool hasWork(const Member& member) const;
  bool hasOverflowed() const;
  void runThroughHost(Execution& execution, const Share& share);

  Workers& workers_;
  TaskGraph& graph_ = workers_.memory.graph;
  Events underWay_;
  const xmp_rt_launch& request_;
  Link link_;
  bool fits_ = true;
  Index parts_ = 1;  ///< The domains of each device.
  std::deque<Member> members_;
  std::optional<Domain> cpus_;
  std::vector<TaskPool> pools_;
  std::deque<std::vector<long>> poolMemory_;
  std::vector<std::pair<double, double>> cpuTimes_;
};

enum class StealOutcome { Done, ArraysUnfit, TasksUnfit };

/// Runs a loop that steals on the team of `call`'s state, and returns when it has ended. `whole` is of all
/// the iterations, and has been covered. Changes nothing if the devices have no room. If the CPU workers have
/// none, that ends the job.
StealOutcome steal(Workers& workers, const xmp_rt_launch& request, const Workload& workload,
                   FootprintAnalysis& footprints, const Share& whole, Link link,
                   const std::shared_ptr<Call>& call);

/// Whether the order in which tasks run could show in a result's rounding.
bool roundsByOrder(const xmp_rt_launch& request);

}  // namespace xmp
