#include "layout/margins.h"

#include <gtest/gtest.h>

#include "random.h"

namespace xmp {
namespace {

TEST(Margins, HoldEachPointOfJustOneBoxOnce) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const auto side = [&] { return Interval{random.between(0, 4), random.between(2, 7)}; };
    const Box first{side(), side()};
    const Box second{side(), side()};
    const std::vector<Box> margin = marginOf(first, second);
    for (Index point = 0; point < 64; ++point) {
      const auto holds = [&](const Box& box) {
        return box[0].contains(point / 8) && box[1].contains(point % 8);
      };
      ASSERT_EQ(std::ranges::count_if(margin, holds), holds(first) != holds(second) ? 1 : 0) << round;
    }
  }
}

TEST(Margins, OnlyAnUnboundExpansionLeavesTheLoop) {
  EXPECT_EQ(expanded({0, 8}, {1, 15}, 2, 1, false), (Interval{1, 9}));
  EXPECT_EQ(expanded({0, 8}, {1, 15}, 2, 1, true), (Interval{-1, 9}));
  EXPECT_EQ(expanded({0, 8}, {1, 15}, -1, -1, false), (Interval{2, 7}));
  EXPECT_EQ(expanded({0, 1}, {1, 15}, 1, 1, false), (Interval{1, 2}));
}

}  // namespace
}  // namespace xmp
