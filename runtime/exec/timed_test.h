#pragma once

#include "balance/test_budget.h"
#include "base/clock.h"
#include "exec/workers.h"

namespace xmp {

/// Lives from the start of a launch's test of its data to the end of that launch, and charges the loop's
/// budget. A launch that a device has taken part in costs nothing, since it could not run in order for less.
class TimedTest {
 public:
  TimedTest(Workers& workers, const xmp_rt_site& site)
      : workers_(workers), budget_(workers.testBudgets[&site]) {}
  ~TimedTest() {
    if (isSkipped_ || workers_.settings.fallbackIsError || workers_.settings.isReproducible) return;
    const double ended = now();
    const bool hasPassed = passed_ > 0;
    if (hasPassed && (workers_.calls.last().deviceRatio > 0 || !workers_.calls.isIdle())) return;
    budget_.observe(ended, (hasPassed ? passed_ : ended) - started_,
                    hasPassed ? (ended - passed_) * workers_.cpus->workers() : 0);
  }
  TimedTest(TimedTest&&) = delete;

  /// Whether the loop should run in order instead, without a warning.
  bool isSkipped() const { return isSkipped_; }
  void pass() { passed_ = now(); }

 private:
  Workers& workers_;
  TestBudget& budget_;
  double started_ = now();
  double passed_ = 0;
  bool isSkipped_ = budget_.rests(started_);
};

}  // namespace xmp
