#pragma once

#include "exec/updates.h"
#include "plan/footprint_analysis.h"

namespace xmp {

/// The steps of running one call's tiles on its team. Only compute() and invoke() are thread-safe.
class Execution {
 public:
  /// The arguments must outlive it.
  Execution(Workers& node, const xmp_rt_launch& request, const Workload& work,
            const FootprintAnalysis& analysis, std::shared_ptr<Call> call);

  /// The most groups of device threads that a request may have.
  static Index mostGroups(const xmp_rt_launch& request);
  /// What a device needs for the partial results of a request.
  static Index resultBytes(const xmp_rt_launch& request);

  /// Makes room for the results of this many tiles. There is room for one for each CPU worker.
  void reserveResults(size_t slots);
  /// Runs a tile on the calling thread, which is that CPU worker, and leaves its results in a slot: the
  /// worker's own unless one is given. Its data must be home.
  void compute(size_t worker, const Tile& tile, std::optional<size_t> slot = std::nullopt);
  /// The same, but it keeps no account. The kernel takes `more` as its last arguments.
  void invoke(size_t worker, const Tile& tile, size_t slot, std::span<const Index> more = {});
  /// Adds the results in a slot to the reduction variables.
  void combineFrom(size_t slot) const;
  /// Queues the transfers that a share of the CPU workers needs.
  Events fetchHome(const Share& share);
  /// Queues the transfers that a device's share needs.
  void fetch(size_t worker, const Share& share);
  /// Waits until those no longer read host memory.
  void awaitFetches() const { waitFor(transfers_); }
  /// Queues its kernel.
  void submit(size_t worker, const Share& share);
  /// What submit() queues, and room for that run's results.
  KernelCall callFor(size_t worker, const Share& share);
  std::span<char> deviceResults();
  /// What a device's kernels have taken so far. Only for its own thread, once it has been given one.
  double computeSeconds(size_t worker) const { return call_->observation.parts[worker].seconds; }
  /// Waits for whatever uses host memory, and for the devices' partial results, which it combines.
  void finish();

  Workers& workers;
  const Workload& workload;
  const FootprintAnalysis& footprints;
  const Team& team;
  std::optional<Updates> updates;  ///< Unless they are made in place.
  const size_t threads;            ///< The CPU workers of the team.

 private:
  char* resultsOf(size_t slot) const;
  double workOf(const Tile& tile) const;

  const xmp_rt_launch& request_;
  std::shared_ptr<Call> call_;
  Events transfers_;
  std::deque<std::vector<std::max_align_t>> results_;  ///< Of each run on a device.
};

}  // namespace xmp
