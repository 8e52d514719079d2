#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include "balance/loop_model.h"
#include "balance/workload.h"

namespace xmp {

/// Who gets which iterations in one call.
struct Plan {
  std::vector<Interval> shares;  ///< By worker.
  /// The shares are only a start, and a ChunkScheduler hands them out.
  bool isChunked = false;
  bool isSettled = false;  ///< As in Observation.
  // The rest are for a ChunkScheduler.
  std::vector<double> speeds{};  ///< Work in a second, by worker. 0 if not measured.
  LoopShape shape{};
  /// No rows have a place yet, so the CPU threads help whichever device lags most from the start.
  bool threadsRoam = false;
  /// The loop may turn out too short for a device, so devices wait this many seconds.
  double patience = 0;
  /// Unless 0, CPU threads take part only if the devices turn out to need this many seconds more.
  double hurdle = 0;
  /// The work in a second whose data can be uploaded. A device that has the data of its first chunks may lack
  /// that of the next, so it is not taken to be faster.
  double linkSpeed = INFINITY;
  /// The shares' rows are where they are to run. A worker that is faster than `linkSpeed` keeps to its own.
  bool areRowsInPlace = false;
};

/// Chooses a loop's shares from call to call. Loops that share arrays keep to one split, unless a loop's own
/// gains more than moving its rows back and forth costs.
class Balancer {
 public:
  struct Call {
    const Workload& workload;
    Index origin = 0;  ///< Where iteration 0 lies among those of other loops.
    Index grain = 1;   ///< The CPU threads are fastest on multiples of this.
    bool isDynamic = false;
    double moveSeconds = 0;  ///< Of moving all that the loop writes to another memory.
    LoopShape shape{};
  };

  explicit Balancer(Team team);
  ~Balancer();
  Balancer(Balancer&&) = delete;

  const Team& team() const { return model_.team(); }
  Plan plan(const Call& call);
  void observe(const Observation& observation);
  /// The two loops use an array that one of them writes. Does nothing if their devices differ.
  void join(Balancer& other);
  /// Different memories cannot both write the loop's results.
  void keepInOneMemory();

  /// Whether the next plan would leave all devices out, so that a call may as well skipCall().
  bool restsDevices() const;
  void skipCall();
  /// Whether one device has all the work, and the latest calls' times are unlikely to change that.
  bool isSteadyOnOneDevice() const;

 private:
  struct Group;
  bool isWorthADevice() const;
  bool isProbeDue(const Call& call);
  Split probeOfThreads(const Call& call) const;
  bool mayThreadsOutlast(const Call& call, const Plan& plan) const;
  Plan begin(const Call& call);
  Plan explore(const Call& call, const Split& around);
  bool isReviewDue() const;
  void review(const Call& call);
  void reviewGroup(long calls);
  void align(std::vector<Interval>& shares, const Call& call);

  LoopModel model_;
  std::shared_ptr<Group> group_;
  std::optional<Split> own_;  ///< Where it does not keep to the group's.
  Split split_;               ///< The one in use, and from it:
  std::vector<double> fractions_;
  double seconds_ = 0;
  double moveSeconds_ = 0;
  double weight_ = 0;  ///< Its recent calls, as of the group's call `weighedAt_`.
  long weighedAt_ = 0;
  long calls_ = 0;
  long observed_ = 0;
  long reviewed_ = 0;       ///< The value of `observed_` at the last review.
  long learningUntil_ = 4;  ///< Up to this value of `observed_`, the split moves readily.
  long probeAt_ = 32;
  double sinceProbe_ = 0;
  double probeCost_ = 0;  ///< When it was last weighed.
  long groupMoves_ = 0;   ///< As of the last call.
  bool hasMoved_ = true;
};

}  // namespace xmp
