#pragma once

#include "exec/updates.h"
#include "plan/launch_planner.h"

namespace xmp {

class GeneralRun;

/// The workers' side of one call: runs its tiles on CPU workers, and keeps account of all its shares. Only
/// computeTile() and invoke() are thread-safe.
class Execution final : public LaunchPlanner::Client {
 public:
  /// The arguments must outlive it.
  Execution(Workers& node, const xmp_rt_launch& request, const Workload& work,
            const FootprintAnalysis& analysis, std::shared_ptr<Call> call);

  /// As LaunchPlanner::place(), with room for the updates too.
  bool place(size_t device, const Share& reach, LaunchPlanner::Holding holding);
  /// `shares` are by worker, of all the iterations.
  Division divide(std::span<const Interval> shares, const Tile& tile) const;
  /// Runs a division, as LaunchPlanner::add() does.
  void run(const Division& division);
  /// Counts the download of these bytes, which the CPU workers are about to use, against them.
  void noteFetchHome(const Footprint& footprint) const;

  /// Runs a tile on the calling thread, which is that CPU worker, and keeps its results. Its data must be
  /// home.
  void computeTile(size_t worker, const Tile& tile);
  /// The same, but it keeps no account. The kernel takes `more` as its last arguments.
  void invoke(size_t worker, const Tile& tile, std::span<const Index> more = {});
  /// Adds a worker's results to the reduction variables.
  void combineFrom(size_t worker) const;
  /// What a worker's tiles have taken so far. Only for its own thread, once it has been given one.
  double computeSeconds(size_t worker) const { return call_->observation.parts[worker].seconds; }
  /// Folds the updates and the devices' partial results.
  void finish();

  void compute(std::span<const Tile> tiles, Interval iterations) override;
  void amend(Task& kernel, const Share& share) override;

  Workers& workers;
  const Workload& workload;
  const FootprintAnalysis& footprints;
  const Team& team;
  const xmp_rt_site& site;
  const size_t threads;  ///< The CPU workers of the team.
  LaunchPlanner planner;
  std::optional<Updates> updates;  ///< Unless they are made in place.
  GeneralRun* general = nullptr;   ///< If the kernel is a general one.
  /// If set, a device's thread calls it with its worker and the iterations of each kernel that ends.
  std::function<void(size_t, Index)> afterKernel;

 private:
  char* resultsOf(size_t worker) const;
  double workOf(const Tile& tile) const;
  size_t workerOf(size_t device) const;

  const xmp_rt_launch& request_;
  std::shared_ptr<Call> call_;
};

}  // namespace xmp
