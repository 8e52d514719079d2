#pragma once

#include "layout/interval.h"

namespace xmp {

/// Part `part` of `whole` cut into `parts` whose sizes differ by at most one.
Interval evenPart(Interval whole, Index parts, Index part);

/// Consecutive shares of iterations 0 to count - 1: the CPU workers' first, then each device's.
/// A ratio strictly between 0 and 1 leaves neither side empty if there are iterations for both.
std::vector<Interval> splitIterations(Index count, double ratio, int devices);

/// Moves the devices' share toward the one at which both sides finish together.
/// One share serves all loops, so that loops over the same arrays do not shuttle rows.
class RatioTuner {
 public:
  explicit RatioTuner(double guess) : ratio_(guess) {}
  double ratio() const { return ratio_; }
  /// Takes the seconds that each side spent on a loop split at ratio().
  void observe(double cpuSeconds, double deviceSeconds);

 private:
  double ratio_;
  double cpuSeconds_ = 0;
  double deviceSeconds_ = 0;
};

}  // namespace xmp
