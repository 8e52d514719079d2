#pragma once

#include <array>

#include "balance/estimate.h"
#include "balance/team.h"

namespace xmp {

/// Fractions of a loop's work: the CPU threads' together, then that of each device of its team.
using Split = std::vector<double>;

/// What one call of a loop took.
struct Observation {
  struct Part {
    double work = 0;
    double seconds = 0;  ///< Of computing, without the worker's latency.
    double delay = 0;    ///< Of waking a device and sending it what does not grow with its share.
    double upload = 0;   ///< Of sending it what does.
  };
  std::vector<Part> parts;  ///< By worker.
  double download = 0;      ///< What the host has spent, since the last call, on fetching the loop's results.
  bool isSettled = false;   ///< The split had not just moved, so the transfers will recur.
  bool isDownloadForThreads = false;  ///< The CPU workers of some loop asked for `download`.
};

/// Learns what a loop costs on each worker, and predicts the time of any split.
class LoopModel {
 public:
  explicit LoopModel(Team team);

  const Team& team() const { return team_; }
  /// Returns whether some worker's speed has changed for good.
  bool observe(const Observation& observation);
  /// Forgets what a probe of the workers that are left out cannot measure again.
  void reconsider(const Split& current);

  /// The calls to predict. `grain` is as in Balancer::Call.
  void setWork(double work, Index iterations, Index grain);
  /// From now on, all the work goes to the CPU threads or to one device.
  void keepInOneMemory() { isDivisible_ = false; }
  bool isDivisible() const { return isDivisible_; }

  bool isMeasured(size_t worker) const;
  /// Whether any CPU thread is measured.
  bool knowsThreads() const { return knowsThreads_; }
  /// Work in a second, by worker, with the devices at work or without them. A guess where it is not measured.
  std::vector<double> speeds(bool withDevices) const;
  double seconds(const Split& split) const;
  /// The fractions of the work, by worker.
  std::vector<double> fractions(const Split& split) const;
  Split onCpu() const;
  /// The splits that are worth comparing. Each is simpler than the next, which must be clearly faster to win.
  std::vector<Split> candidates() const;
  /// The part of a time that its uncertainty could account for.
  double uncertainty() const;
  /// The seconds that probing may lose on the devices' side.
  double probeCost(const Split& current, const LoopShape& shape) const;

 private:
  /// A cost of devices: while they have the loop to themselves, and while CPU threads take part.
  using Seam = std::array<Estimate, 2>;
  struct Costs {
    std::array<Estimate, 2> compute;  ///< For a unit of work: with no device at work, and with some.
    Seam delay;
    Estimate upload;
    double lastFraction = 0;
    double lastSeconds = 0;  ///< Of the latest call in which it had work.
  };
  /// Then seams remain without the CPU threads.
  bool hasSeveralDevices() const { return team_.size() > threads_ + 1; }
  double latency(size_t worker, bool withThreads) const;
  double ownLatency(size_t device, bool withThreads) const;
  /// For a unit of the devices' work.
  double download(bool withThreads) const;
  /// A CPU thread takes as long for fewer iterations as for this many.
  double leastIterations() const { return grain_ > kMostGrainCost ? grain_ / kMostGrainCost : 0; }
  double deviation() const;
  /// The time of the last CPU thread to finish, over a typical one's.
  double straggling() const;
  /// Shares of `work` with which the workers that have a speed finish together.
  std::vector<double> level(std::vector<double> speeds, double work) const;
  Split splitOf(const std::vector<double>& speeds) const;
  /// Adds the splits near this one in which the CPU threads have equal, whole iterations.
  void addRounded(const Split& split, std::vector<Split>& splits) const;

  Team team_;
  size_t threads_;
  std::vector<Costs> costs_;
  Seam download_;
  bool isDownloadForThreads_ = false;
  double work_ = 1;
  double iterations_ = 1;
  double grain_ = 1;
  bool knowsThreads_ = false;
  bool isDivisible_ = true;
};

}  // namespace xmp
