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

  /// The work of the calls to predict.
  void setWork(double work) { work_ = work; }
  /// From now on, all the work goes to the CPU threads or to one device.
  void keepInOneMemory() { isDivisible_ = false; }
  bool isDivisible() const { return isDivisible_; }

  bool isMeasured(size_t worker) const;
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
  /// The seconds that probing may lose.
  double probeCost() const;

 private:
  struct Costs {
    std::array<Estimate, 2> compute;  ///< For a unit of work: with no device at work, and with some.
    Estimate delay, upload;
    double lastFraction = 0;
  };
  double latency(size_t worker) const;
  double deviation() const;
  /// The time of the last CPU thread to finish, over a typical one's.
  double straggling() const;
  /// Shares of `work` with which the workers that have a speed finish together.
  std::vector<double> level(std::vector<double> speeds, double work) const;
  Split splitOf(const std::vector<double>& speeds) const;

  Team team_;
  size_t threads_;
  std::vector<Costs> costs_;
  Estimate download_;  ///< For a unit of the devices' work.
  double work_ = 1;
  bool isDivisible_ = true;
};

}  // namespace xmp
