#include "base/locations.h"

#include <gtest/gtest.h>

#include <array>

#include "random.h"

namespace xmp {
namespace {

TEST(Locations, TheBestValueWinsAndThenTheBestLocations) {
  Random random;
  for (int round = 0; round < 200; ++round) {
    const bool isMax = random.coin();
    const bool isLast = random.coin();
    float value = 0;
    std::array<short, 2> where{};
    const xmp_rt_values list{where.data(), 2, XMP_RT_I16};
    const xmp_rt_locations locations{isLast ? 1 : 0, 1, &list};
    const Records records({&value, 1, XMP_RT_F32, isMax ? XMP_RT_MAX : XMP_RT_MIN, 0, nullptr, &locations});
    const auto rank = [&] {
      return std::tuple(isMax ? value : -value, isLast ? where[0] : -where[0], isLast ? where[1] : -where[1]);
    };
    std::vector<char> best = records.read();
    auto expected = rank();
    for (int node = 0; node < 6; ++node) {
      value = static_cast<float>(random.between(-1, 1));
      for (short& each : where) each = static_cast<short>(random.between(-1, 1));
      expected = std::max(expected, rank());
      records.combine(best.data(), records.read().data(), 1);
    }
    records.write(best);
    ASSERT_EQ(rank(), expected) << round;
  }
}

}  // namespace
}  // namespace xmp
