#include <gtest/gtest.h>

#include "balance/host_share.h"
#include "balance/split.h"
#include "balance/thread_grid.h"
#include "random.h"

namespace xmp {
namespace {

TEST(Balance, SharesTileTheIterationsAtTheRatio) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    const Index count = random.between(0, 300);
    const double ratio = random.between(0, 100) / 100.0;
    const auto shares = splitIterations(count, ratio, random.between(1, 8));
    Index next = 0;
    for (const Interval share : shares) EXPECT_EQ(share.begin, std::exchange(next, share.end));
    EXPECT_EQ(next, count);
    EXPECT_NEAR(count - shares[0].size(), count * ratio, ratio == 0 || ratio == 1 ? 0 : 1);
  }
}

TEST(Balance, TheTunerFindsTheSplitAtWhichBothSidesFinish) {
  for (const double speed : {0.1, 1.0, 3.0, 50.0}) {
    RatioTuner tuner(0.5);
    for (int call = 0; call < 3; ++call) tuner.observe(1 - tuner.ratio(), tuner.ratio() / speed);
    EXPECT_NEAR(tuner.ratio(), speed / (1 + speed), 0.01);
  }
}

TEST(Balance, TheTunerIgnoresNoise) {
  RatioTuner tuner(0.5);
  tuner.observe(1, 1.05);
  tuner.observe(1e-6, 1e-4);
  EXPECT_EQ(tuner.ratio(), 0.5);
}

TEST(Balance, RanksDivideTheCoresThatTheyShare) {
  const CoreSet socket{0, 1, 2, 3, 4};
  const std::vector<CoreSet> ranks{socket, {5, 6}, socket, {7}, {7}};
  const std::vector expected{3, 2, 2, 1, 1};
  for (int rank = 0; rank < 5; ++rank) EXPECT_EQ(fairCores(ranks, rank), expected[rank]);
}

TEST(Balance, EveryDeviceIsUsedAndEvenly) {
  for (int devices = 1; devices <= 8; ++devices)
    for (int ranks = 1; ranks <= 20; ++ranks) {
      std::vector<int> users(devices);
      for (int rank = 0; rank < ranks; ++rank) {
        const Interval mine = fairDevices(devices, ranks, rank);
        EXPECT_FALSE(mine.empty());
        for (Index device = mine.begin; device < mine.end; ++device) ++users.at(device);
      }
      EXPECT_GE(std::ranges::min(users), 1);
      EXPECT_EQ(std::ranges::max(users), ceilDiv(ranks, devices));
    }
}

TEST(Balance, ThreadGroupsTakeTheShapeOfTheNest) {
  const ThreadGrid narrow = planThreadGrid(3, 1'000'000'000, 128, 1 << 24);
  EXPECT_EQ(narrow.threads, (std::array<Index, 2>{4, 32}));
  EXPECT_EQ(narrow.groups, (std::array<Index, 2>{1, 65535}));
  EXPECT_EQ(planThreadGrid(1000, 1000, 128, 2048).groups, (std::array<Index, 2>{8, 256}));
  EXPECT_EQ(planThreadGrid(0, 0, 128, 2048).groupCount(), 1);
}

}  // namespace
}  // namespace xmp
