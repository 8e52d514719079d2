#include "layout/footprint.h"

#include <gtest/gtest.h>

namespace xmp {
namespace {

const std::vector<ArrayBounds> kArrays{{1000, {1000, 9000}}, {1040, kAnywhere}, {0, kAnywhere}};

struct Touched {
  int array, use;
  Index begin, end, runs, stride;
};

Footprint place(const std::vector<Touched>& given) {
  std::vector<xmp_rt_touch> touches;
  for (const auto& [array, use, begin, end, runs, stride] : given)
    touches.push_back({array, static_cast<xmp_rt_use>(use), begin, end, runs, stride, 0, {}});
  return placeTouches(touches, kArrays);
}

TEST(Footprint, WhatIsOverwrittenIsCutOutOfTheOtherWrites) {
  const Footprint runs = place({{0, XMP_RT_WRITE, 0, 800, 1, 0}, {0, XMP_RT_OVERWRITE, 80, 900, 1, 0}});
  ASSERT_EQ(runs.size(), 2);
  EXPECT_EQ(std::pair(runs[0].bytes, runs[0].use), std::pair(Interval{1000, 1080}, XMP_RT_WRITE));
  EXPECT_EQ(std::pair(runs[1].bytes, runs[1].use), std::pair(Interval{1080, 1800}, XMP_RT_OVERWRITE));
}

TEST(Footprint, RunsAreClippedToTheObjectAndMerged) {
  const Footprint runs = place({{0, 0, -80, 80, 1, 0}, {0, 0, 80, 160, 1, 0}, {2, 1, 0, 8, 1, 0}});
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].bytes, (Interval{1000, 1160}));
}

TEST(Footprint, AFewPlanesSplitButManyDoNot) {
  EXPECT_FALSE(writesMeet(place({{0, 1, 0, 40, 9, 80}}), place({{0, 1, 40, 80, 9, 80}})));
  EXPECT_TRUE(writesMeet(place({{0, 1, 0, 40, 99, 80}}), place({{0, 1, 40, 80, 99, 80}})));
}

TEST(Footprint, OnlyAWriteMakesArraysOverlap) {
  EXPECT_FALSE(arraysOverlap(place({{0, 0, 0, 80, 1, 0}, {1, 0, 0, 80, 1, 0}})));
  EXPECT_FALSE(arraysOverlap(place({{0, 1, 0, 40, 1, 0}, {1, 0, 0, 80, 1, 0}})));
  EXPECT_TRUE(arraysOverlap(place({{0, 1, 0, 41, 1, 0}, {1, 0, 0, 80, 1, 0}})));
}

TEST(Footprint, AnUnknownSubscriptNeedsAKnownObject) {
  EXPECT_TRUE(isBounded(place({{0, 0, -XMP_RT_FAR, XMP_RT_FAR, 1, 0}})[0]));
  EXPECT_FALSE(isBounded(place({{1, 0, -XMP_RT_FAR, XMP_RT_FAR, 1, 0}})[0]));
}

}  // namespace
}  // namespace xmp
