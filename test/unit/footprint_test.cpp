#include "layout/footprint.h"

#include <gtest/gtest.h>

namespace xmp {
namespace {

const std::vector<ArrayBounds> kArrays{{1000, {1000, 9000}}, {1040, kAnywhere}, {0, kAnywhere}};

Footprint place(const std::vector<xmp_rt_touch>& touches) { return placeTouches(touches, kArrays); }

TEST(Footprint, RunsAreClippedToTheObjectAndMerged) {
  const Footprint runs = place({{0, 0, -80, 80, 1, 0}, {0, 0, 80, 160, 1, 0}, {2, 1, 0, 8, 1, 0}});
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].bytes, (Interval{1000, 1160}));
}

TEST(Footprint, AFewPlanesSplitButManyDoNot) {
  EXPECT_FALSE(writesMeetWrites(place({{0, 1, 0, 40, 9, 80}}), place({{0, 1, 40, 80, 9, 80}})));
  EXPECT_TRUE(writesMeetWrites(place({{0, 1, 0, 40, 99, 80}}), place({{0, 1, 40, 80, 99, 80}})));
}

TEST(Footprint, OnlyAWriteMakesArraysOverlap) {
  EXPECT_FALSE(arraysOverlap(place({{0, 0, 0, 80, 1, 0}, {1, 0, 0, 80, 1, 0}})));
  EXPECT_FALSE(arraysOverlap(place({{0, 1, 0, 40, 1, 0}, {1, 0, 0, 80, 1, 0}})));
  EXPECT_TRUE(arraysOverlap(place({{0, 1, 0, 41, 1, 0}, {1, 0, 0, 80, 1, 0}})));
}

TEST(Footprint, AnUnknownSubscriptNeedsAKnownObject) {
  EXPECT_TRUE(isBounded(place({{0, 0, -XMP_RT_FAR, XMP_RT_FAR, 1, 0}})));
  EXPECT_FALSE(isBounded(place({{1, 0, -XMP_RT_FAR, XMP_RT_FAR, 1, 0}})));
}

}  // namespace
}  // namespace xmp
