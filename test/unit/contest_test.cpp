#include "balance/contest.h"
#include "balance/test_budget.h"

#include <gtest/gtest.h>

#include <random>

namespace xmp {
namespace {

/// The time of many calls, over that of always running the faster form.
double regretOf(Contest& contest, double host, double kernel, unsigned seed) {
  constexpr int kCalls = 5000;
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> noise(1, 1.02);
  double total = 0;
  for (int call = 0; call < kCalls; ++call) {
    const Contest::Form form = contest.next();
    const double seconds = form == Contest::Incumbent ? host : kernel;
    total += seconds;
    contest.observe(form, 1000, seconds * (random() % 50 == 0 ? 5 : noise(random)));
  }
  return total / (kCalls * std::min(host, kernel));
}

TEST(Contest, SpendsLittleOnTheSlowerForm) {
  for (unsigned seed = 0; seed < 10; ++seed)
    for (const double kernel : {0.1, 0.5, 0.9, 1.1, 2.0, 10.0}) {
      Contest contest;
      EXPECT_LT(regretOf(contest, 1, kernel, seed), 1.05) << kernel << " with seed " << seed;
      EXPECT_TRUE(kernel < 1 ? !contest.isLost() : kernel > 2 || contest.isLost()) << kernel;
    }
}

TEST(Contest, FollowsALoopThatChanges) {
  Contest contest;
  regretOf(contest, 1, 2, 1);
  EXPECT_LT(regretOf(contest, 1, 0.5, 2), 1.1);
}

/// The time of 4,000 launches, over that of as many in order. Each takes 1 ms in order, and half that after
/// its test, which costs `dear` for the first `misses` times and next to nothing later.
double timeOverSerial(double dear, int misses) {
  constexpr int kLaunches = 4000;
  constexpr double kSerial = 1e-3;
  TestBudget budget;
  double time = 1;
  for (int launch = 0; launch < kLaunches; ++launch) {
    const bool rests = budget.rests(time);
    const double test = rests ? 0 : misses-- > 0 ? dear : 1e-6;
    time += test + (rests ? kSerial : kSerial / 2);
    if (!rests) budget.observe(time, test, kSerial);
  }
  return (time - 1) / (kLaunches * kSerial);
}

TEST(TestBudget, KeepsALoopNearItsBetterForm) {
  EXPECT_LT(timeOverSerial(20e-3, 4000), 1.15);
  EXPECT_LT(timeOverSerial(20e-3, 2), 0.52);
  EXPECT_LT(timeOverSerial(20e-3, 12), 0.8);
  EXPECT_LT(timeOverSerial(0.2e-3, 4000), 0.71);
}

}  // namespace
}  // namespace xmp
