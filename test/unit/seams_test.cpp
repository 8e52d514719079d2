#include "plan/inspect/seams.h"

#include <gtest/gtest.h>

#include "invented_node.h"

namespace xmp {
namespace {

/// For a loop that updates `totals[places[i]]`.
Seams seamsOf(const std::vector<int>& places, const std::vector<double>& totals, Index stretches) {
  const std::array<xmp_rt_step, 7> steps{{{XMP_RT_STEP_ITERATION, 0, 0, 0},
                                          {XMP_RT_STEP_ADDRESS, 0, static_cast<int>(4 * places.size()), 0},
                                          {XMP_RT_STEP_OFFSET, 1, 0, 4},
                                          {XMP_RT_STEP_LOAD, 2, 0, 4},
                                          {XMP_RT_STEP_ADDRESS, 0, static_cast<int>(8 * totals.size()), 1},
                                          {XMP_RT_STEP_OFFSET, 4, 3, 8},
                                          {XMP_RT_STEP_CONSTANT, 0, 0, 8}}};
  const std::array<xmp_rt_access, 1> updates{{{XMP_RT_STORES_REALS, 5, 6, -1, nullptr}}};
  const std::array words{addressesOf(places.data(), 0).begin, addressesOf(totals.data(), 0).begin};
  xmp_rt_general_kernel kernel{};
  kernel.steps = steps.data();
  kernel.step_count = steps.size();
  InventedNode node(1, 0, {}, 0, 0);
  AddressSpace space(node.residency);
  Evaluator evaluator(kernel, words, space, updates, [](const Scan&, const Piece&) { return true; });
  return {evaluator, updates, std::ssize(places), stretches};
}

TEST(Seams, AnInteriorUpdatesNothingThatAnotherShareDoes) {
  Random random;
  Index interiors = 0;
  Index shares = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const int count = random.between(200, 900);
    const int reach = random.between(1, 10);
    std::vector<int> places(count);
    for (int at = 0; at < count; ++at)
      places[at] = (trial % 2 == 0 ? at : count - at) + random.between(0, reach);
    if (trial % 10 == 0) places[random.between(0, count - 1)] = random.between(0, count);
    const Seams seams = seamsOf(places, std::vector<double>(count + 16), random.between(20, 60));
    const Interval share{random.between(0, count / 3),
                         random.coin() ? count : random.between(2 * count / 3, count)};
    std::vector<bool> isOthers(count + 16);
    for (int at = 0; at < count; ++at)
      if (!share.contains(at)) isOthers[places[at]] = true;
    shares += share.size();
    for (const Interval interior : seams.interiorOf(share)) {
      ASSERT_TRUE(share.contains(interior));
      interiors += interior.size();
      for (Index at = interior.begin; at < interior.end; ++at) ASSERT_FALSE(isOthers[places[at]]) << trial;
    }
  }
  EXPECT_GT(interiors, shares * 4 / 5);
}

}  // namespace
}  // namespace xmp
