#include "balance/test_budget.h"

namespace xmp {

void TestBudget::observe(double time, double test, double serial) {
  // The first verdicts may serve many launches, as those for two colours do.
  constexpr int kLeastStreak = 3;
  constexpr double kLeastWasted = 0.02;
  constexpr double kRestForEach = 8;
  streak_ = test > serial ? streak_ + 1 : 0;
  wasted_ = test > serial ? wasted_ + test - serial : 0;
  if (streak_ >= kLeastStreak && wasted_ > kLeastWasted) restsUntil_ = time + (kRestForEach * test);
}

}  // namespace xmp
