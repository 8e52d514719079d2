#pragma once

#include <cmath>

#include "balance/balancer.h"

namespace xmp {

/// Hands out one call's iterations as the workers finish them. Each worker starts in its own share, and then
/// takes from the far end of the share that lags most. Chunks follow each worker's speed, and shrink toward
/// the end. Not thread-safe.
class Dispenser {
 public:
  struct Options {
    Index smallest = 1;     ///< The fewest iterations in a chunk.
    Index grain = 1;        ///< As in Balancer::Call.
    bool isUneven = false;  ///< The workload says little about an iteration's time.
  };

  /// `workload` and `team` must outlive it.
  Dispenser(const Workload& workload, const Team& team, const Plan& plan, Options options);

  /// A worker's next chunk, now that it has finished the last. Once it is empty, the worker is done.
  Interval take(size_t worker, double now);
  /// The worker is done, and has not run the chunk that it just took.
  void giveBack(size_t worker);
  /// What nobody has taken.
  std::vector<Interval> leftovers() const;

 private:
  struct State {
    Interval left;  ///< Of its share.
    bool isActive = false;
    double speed = 0;    ///< 0 until it is measured.
    double startUp = 0;  ///< The seconds that any chunk takes.
    double firstWork = 0, firstSeconds = 0;
    double work = 0, seconds = 0;  ///< Of its chunks, the later ones counting more.
    double largest = 0;
    Interval chunk{};
    size_t chunkOwner = 0;
    double since = 0;
  };
  /// The work that nobody has taken, and what the other active workers are doing.
  struct Outlook {
    double left = 0;
    double underWay = 0;
    double speed = 0;
    double startUp = INFINITY;  ///< The least.
    bool isAnyBusy = false;
  };
  void finishChunk(size_t worker, double now);
  /// `isHopeful`: the most that is plausible, against which the others should be careful not to take too
  /// much.
  double likelySpeed(size_t worker, double now, bool isHopeful) const;
  Outlook outlook(size_t worker, double now, bool isHopeful) const;
  /// Whether the others will be done before a worker can add anything.
  bool wouldBeLate(size_t worker, double now) const;
  /// The work that a worker should take.
  double portion(size_t worker, double now) const;
  size_t laggard(double now) const;
  /// Lets a CPU thread's share grow into the device's beside it until it holds `work`, which saves a chunk.
  void reachInto(size_t worker, double work);

  const Workload& workload_;
  const Team& team_;
  Options options_;
  std::vector<State> states_;
  double threadSpeed_ = 0;  ///< What the latest measurement suggests for a worker whose guess is 1.
};

}  // namespace xmp
