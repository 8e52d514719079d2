#include "footprint.hpp"

#include <gtest/gtest.h>

#include <set>
#include <utility>

#include "random.h"

namespace xmp {
namespace {

TEST(FootprintRanges, ARangeHoldsEveryResult) {
  Random random;
  const auto range = [&] {
    const long low = random.between(-12, 12);
    return Range(low, low + random.between(0, 6));
  };
  const auto holds = [](Range within, long value) { return within.low <= value && value <= within.high; };
  for (int round = 0; round < 3000; ++round) {
    const Range a = range();
    const Range b = range();
    for (long x = a.low; x <= a.high; ++x)
      for (long y = b.low; y <= b.high; ++y) {
        ASSERT_TRUE(holds(a + b, x + y) && holds(a - b, x - y) && holds(a * b, x * y) && holds(a & b, x & y));
        ASSERT_TRUE(y == 0 || (holds(a / b, x / y) && holds(a % b, x % y)));
        ASSERT_TRUE(y < 0 || (holds(a << b, x << y) && holds(a >> b, x >> y)));
        ASSERT_TRUE(holds(least(a, b), std::min(x, y)) && holds(most(a, b), std::max(x, y)));
        ASSERT_TRUE((x < y || holds(atLeast(a, b), x)) && (x > y || holds(atMost(a, b), x)));
        ASSERT_TRUE(x == y || holds(unequal(a, b), x));
      }
  }
}

TEST(FootprintRanges, WhatIsUnknownOrOverflowsStaysUnknown) {
  EXPECT_FALSE((anything() % 8).bounded());
  EXPECT_FALSE((anything() >> 50).bounded());
  EXPECT_FALSE((Range(1L << 40) * (1L << 40)).bounded());
  EXPECT_FALSE(fit(Range(-1, 5), 0, 255).bounded());
}

TEST(FootprintRanges, AnOverwriteNamesExactlyTheBytesThatTheLoopsWrite) {
  Random random;
  int found = 0;
  for (int round = 0; round < 3000; ++round) {
    const long bytes = random.between(1, 3);
    Overwrite overwrite(0, 7, bytes);
    std::set<long> written;
    for (long byte = 0; byte < bytes; ++byte) written.insert(7 + byte);
    for (int loop = random.between(1, 3); loop > 0; --loop) {
      const long trips = random.between(0, 4);
      const long stride = random.between(-6, 6);
      overwrite.repeat(trips, stride);
      for (const long byte : std::exchange(written, {}))
        for (long trip = 0; trip < trips; ++trip) written.insert(byte + (trip * stride));
    }
    xmp_rt_touch touch{};
    xmp_rt_footprint footprint{&touch, 0, 0, 0, nullptr, nullptr};
    overwrite.addTo(&footprint);
    if (footprint.count == 0) continue;
    ++found;
    std::set<long> named;
    for (long run = 0; run < touch.runs; ++run)
      for (long byte = touch.begin; byte < touch.end; ++byte) named.insert(byte + (run * touch.stride));
    ASSERT_EQ(named, written);
  }
  EXPECT_GT(found, 1000);
}

TEST(FootprintRanges, TheRunsOfAFlatSubscriptHoldEveryElement) {
  Random random;
  int apart = 0;
  for (int round = 0; round < 3000; ++round) {
    Range whole(0, random.between(0, 3));
    Runs runs(whole);
    std::set<long> elements;
    for (long element = 0; element <= whole.high; ++element) elements.insert(element);
    for (int loop = random.between(1, 3); loop > 0; --loop) {
      const long low = random.between(-2, 2);
      const Range times(low, low + random.between(0, 3));
      const long pitch = 4 * random.between(-6, 6);
      runs.repeat(times, pitch);
      whole = whole + (times * pitch);
      for (const long element : std::exchange(elements, {}))
        for (long time = times.low; time <= times.high; ++time) elements.insert(element + (time * pitch));
    }
    xmp_rt_touch touch{};
    xmp_rt_footprint footprint{&touch, 0, 0, 0, nullptr, nullptr};
    Touch(0, false, 0).cut(whole, 1, runs, false).addTo(&footprint);
    apart += touch.runs > 1 ? 1 : 0;
    for (long run = 0; run < touch.runs; ++run)
      for (long byte = touch.begin; byte < touch.end; ++byte) elements.erase(byte + (run * touch.stride));
    ASSERT_TRUE(elements.empty());
    ASSERT_EQ(touch.begin, whole.low);
    ASSERT_EQ(touch.end + ((touch.runs - 1) * touch.stride), whole.high + 1);
  }
  EXPECT_GT(apart, 1000);
}

TEST(FootprintRanges, AStencilRowIsTakenWhole) {
  xmp_rt_touch touch{};
  xmp_rt_footprint footprint{&touch, 0, 0, 0, nullptr, nullptr};
  Touch(0, false, 0).before({0, 2}, 8000).cut({3, 4}, 80).after({1, 8}, 8, 10).addTo(&footprint);
  EXPECT_EQ(std::tuple(touch.begin, touch.end, touch.runs, touch.stride), std::tuple(240, 400, 3, 8000));
}

}  // namespace
}  // namespace xmp
