#pragma once

#include "balance/balancer.h"
#include "balance/pace.h"

namespace xmp {

/// Hands out one call's iterations as the workers finish them. Each worker starts in a region, and then takes
/// from the far end of the region that lags most. Chunks follow each worker's speed, and shrink toward the
/// end. Not thread-safe.
///
/// A region is a worker's share. But the CPU threads and the first device have one together, and take from
/// its two ends, so that the device finds large chunks however poor the shares were. Threads that roam have
/// no region, and if the rows are in place, each worker has its own.
class ChunkScheduler {
 public:
  struct Options {
    Index smallest = 1;     ///< The fewest iterations in a chunk.
    Index grain = 1;        ///< As in Balancer::Call.
    bool isUneven = false;  ///< The workload says little about an iteration's time.
  };

  /// `workload` and `team` must outlive it.
  ChunkScheduler(const Workload& workload, const Team& team, const Plan& plan, Options options);

  /// The seconds into the call at which a worker should take its first chunk. A device's take() may lower it.
  /// It does not use the workload or the team.
  double delayOf(size_t worker) const;
  /// False once no CPU thread will get another chunk.
  bool needsThreads() const;
  /// A worker's next chunk, now that it has finished the last. Once it is empty, the worker is done.
  /// `computing` is the time that its chunks so far have taken without transfers and waiting, or 0 if
  /// unknown.
  Interval take(size_t worker, double now, double computing = 0);
  /// The worker is done, and has not run the chunk that it just took.
  void giveBack(size_t worker);
  /// What nobody has taken.
  std::vector<Interval> leftovers() const;

 private:
  struct State : Pace {
    using Pace::Pace;

    Interval left{};   ///< Of the region that it owns, if any.
    size_t owner = 0;  ///< Of its region.
    double share = 0;  ///< The work that the plan gave it.
    double fill = 0;   ///< The work that a GPU's chunk should have at least.
    bool isActive = false;
    Interval chunk{};
    size_t chunkOwner = 0;
    double since = 0;
    double computing = 0;  ///< As in take().
  };
  /// The work that nobody has taken, and what the other active workers are doing, at their hopeful speeds.
  struct Outlook {
    double left = 0;
    double underWay = 0;
    double speed = 0;
    int workers = 0;
    bool isDeviceToCome = false;
    bool isOutpaced = false;  ///< Devices are so much faster that a late thread holds up more than it adds.
  };

  double workLeft() const;
  void noteSpeed(size_t worker);
  void finishChunk(size_t worker, double now, double computing);
  /// Lets the CPU threads start, or dismisses them, now that a device is measured.
  void judgeHurdle(size_t device);
  /// Whether a device that is bound by its upload would, with its data in place, outpace threads of this
  /// speed and soon make up for that upload. Rows that they ran would then only have to follow in the next
  /// call.
  bool isUploadRepaid(double threadsSpeed) const;
  void dismissThreads();
  /// Whether only GPUs of one model are left and this one does not lag, so that trading rows would gain
  /// nothing.
  bool keepsRegion(size_t worker) const;
  /// `isHopeful`: the most that is plausible, against which the others should be careful not to take too
  /// much.
  double likelySpeed(size_t worker, double now, bool isHopeful) const;
  /// What is left of a worker's chunk at this speed.
  double underWay(size_t worker, double now, double speed) const;
  Outlook outlook(size_t worker, double now) const;
  /// The work, beyond their chunks, that the other measured workers are likely to do in so long.
  double capacity(size_t worker, double now, double seconds) const;
  /// Whether the others will be done before a worker can add anything.
  bool wouldBeLate(size_t worker, double now) const;
  /// The work that a worker should take.
  double portion(size_t worker, double now, const Outlook& others) const;
  /// Makes a GPU's portion fill it, and leave it no smaller rest for later. `region` is the work on offer.
  double fillUp(size_t worker, double now, const Outlook& others, double work, double region) const;
  /// The iterations that a CPU thread should take, given that about `size` suit it.
  Index onGrain(size_t worker, const Outlook& others, Index size) const;
  /// The owner of the region that would take longest.
  size_t laggard(double now) const;

  const Workload& workload_;
  const Team& team_;
  size_t threads_;
  Options options_;
  LoopShape shape_;
  double iteration_;  ///< The mean work of one.
  std::vector<State> states_;
  double threadSpeed_ = 0;  ///< What the latest measurement suggests for a worker whose guess is 1.
  double threadDoubt_ = 1;  ///< The factor by which that may be off.
  double patience_, hurdle_, linkSpeed_;  ///< As in Plan.
  bool threadsRoam_, areRowsInPlace_;
  bool isDeviceFirst_;  ///< The devices went first, and their first chunks speak for the other iterations.
};

}  // namespace xmp
