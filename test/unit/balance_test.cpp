#include <gtest/gtest.h>

#include "balance/device_trial.h"
#include "balance/host_share.h"
#include "balance/split.h"
#include "balance/thread_grid.h"
#include "random.h"

namespace xmp {
namespace {

TEST(Balance, SharesTileTheIterationsAtTheRatio) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    const Index count = random.between(1, 300);
    const double ratio = random.between(0, 100) / 100.0;
    Team team{{}};
    for (int device = random.between(1, 8); device > 0; --device) team.push_back({device});
    const auto shares = splitAtRatio(Workload(count), team, ratio);
    Index next = 0;
    for (const Interval share : shares) EXPECT_EQ(share.begin, std::exchange(next, share.end));
    EXPECT_EQ(next, count);
    EXPECT_NEAR(count - shares[0].size(), count * ratio, ratio == 0 || ratio == 1 ? 0 : 1);
  }
}

TEST(Balance, ARatioIsAShareOfCost) {
  const auto shares = splitAtRatio(Workload({1, 1, 1, 1, 2, 2, 8}), {{}, {}, {0}}, 0.5);
  EXPECT_EQ(shares, (std::vector<Interval>{{0, 4}, {4, 6}, {6, 7}}));
  EXPECT_EQ(splitAtRatio(Workload({0, 0, 0, 0}), {{}, {0}}, 0.5)[0].size(), 2);
}

TEST(Balance, ASpareThreadWorksOnlyWithoutDevices) {
  const Team team{{}, {.isSpare = true}, {0}};
  EXPECT_EQ(splitAtRatio(Workload(8), team, 0.5)[1].size(), 0);
  EXPECT_EQ(splitAtRatio(Workload(8), team, 0)[1].size(), 4);
}

TEST(Balance, BlocksFollowTheNodesSpeeds) {
  EXPECT_EQ(balancedBlocks(1001, std::vector{1.0, 3.0, 0.0, 1.0}), (std::vector<Index>{200, 601, 0, 200}));
}

TEST(Balance, RanksDivideTheCoresThatTheyShare) {
  const CoreSet socket{0, 1, 2, 3, 4};
  const std::vector<CoreSet> ranks{socket, {5, 6}, socket, {7}, {7}};
  const std::vector<std::vector<int>> expected{{0, 1, 2}, {5, 6}, {3, 4}, {7}, {}};
  for (int rank = 0; rank < 5; ++rank) EXPECT_EQ(fairCores(ranks, rank), expected[rank]);
}

TEST(Balance, EachDeviceIsDrivenFromACoreNearIt) {
  const std::vector cores{0, 1, 2, 3, 4, 5, 6, 7};
  const CoreSet first{0, 1, 2, 3};
  const CoreSet second{4, 5, 6, 7};
  EXPECT_EQ(seatWorkers(cores, {first, first, second}), (std::vector{0, 1, 4, 5, 6, 2, 3, 7}));
  EXPECT_EQ(seatWorkers(cores, {{}, {0}, {99}}), cores);
}

TEST(Balance, DevicesWaitOnlyWhileARunIsLikeOneThatTheyDidNotHelp) {
  DeviceTrial trial;
  EXPECT_FALSE(trial.follows(1));
  trial.precedent = {{1, 2}, 3};
  trial.addCall(5);
  EXPECT_TRUE(trial.follows(2));
  DeviceTrial longer = trial;
  longer.addCall(2);
  EXPECT_FALSE(longer.follows(2));
  EXPECT_FALSE(trial.follows(3));
  EXPECT_FALSE(trial.follows(2));

  EXPECT_FALSE(trial.isAffordable());
  for (int call = 0; call < 1100; ++call) trial.addCall(1);
  EXPECT_TRUE(trial.isAffordable());
}

TEST(Balance, ADevicesGainIsMeasuredAgainstTheThreadsAlone) {
  DeviceGain gain;
  gain.addCall(100, 2, true, 0);
  EXPECT_EQ(gain.seconds(), INFINITY);
  gain.addCall(100, 2, true, 40);
  EXPECT_DOUBLE_EQ(gain.seconds(), 1);
  gain.addCall(100, 1, false, 100);
  gain.addCall(100, 2, true, 40);
  EXPECT_DOUBLE_EQ(gain.seconds(), -3);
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
  EXPECT_EQ(inWholeWaves(mostReducingGroups(16), 1584), 5 * 1584);
  EXPECT_EQ(inWholeWaves(mostReducingGroups(4096), 2112), 2048);
  EXPECT_EQ(planThreadGrid(0, 0, 128, 2048).groupCount(), 1);
}

}  // namespace
}  // namespace xmp
