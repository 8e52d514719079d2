#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "base/reduction.h"
#include "random.h"

namespace xmp {
namespace {

double folded(xmp_rt_operator op, double whole, double part) {
  combine(reductionOf(&whole, 1, XMP_RT_F64, op), &part);
  return whole;
}

TEST(Extremes, NoOrderOfWorkersChangesWhatBecomesOfANan) {
  const std::array<double, 5> values{NAN, -INFINITY, -1, 2, INFINITY};
  const auto agree = [](double one, double other) {
    return one == other || (std::isnan(one) && std::isnan(other));
  };
  for (const xmp_rt_operator op : {XMP_RT_MAX, XMP_RT_MIN, XMP_RT_FMAX, XMP_RT_FMIN}) {
    EXPECT_EQ(std::isnan(folded(op, NAN, 2)), op == XMP_RT_MAX || op == XMP_RT_MIN);
    for (const double a : values)
      for (const double b : values)
        for (const double c : values)
          EXPECT_TRUE(agree(folded(op, folded(op, a, b), c), folded(op, folded(op, c, a), b))) << op;
  }
}

template <class T>
void expectCounts(Random& random) {
  const std::array<unsigned long, 2> edges{0, 1UL << 63};
  const auto near = [&, edge = edges[random.coin() ? 1 : 0]] {
    return static_cast<T>(edge + random.between(-9, 9));
  };
  const T from = near();
  const T bound = near();
  const long step = random.between(1, 4) * (random.coin() ? 1 : -1);
  const bool inclusive = random.coin();
  long trips = 0;
  for (__int128 at = from; trips < 99 && ((inclusive && at == bound) || (step > 0 ? at < bound : at > bound));
       at += step)
    ++trips;
  if (trips == 99) return;
  EXPECT_EQ(xmp_rt_count(from, bound, step, inclusive, std::is_unsigned_v<T>), trips) << from << " " << bound;
}

TEST(Extremes, LoopsAreCountedAtTheEndsOfTheirTypes) {
  Random random;
  for (int round = 0; round < 2000; ++round) {
    expectCounts<long>(random);
    expectCounts<unsigned long>(random);
  }
}

}  // namespace
}  // namespace xmp
