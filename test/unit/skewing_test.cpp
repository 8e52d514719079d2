#include "plan/skewing.h"

#include <gtest/gtest.h>

#include "random.h"

namespace xmp {
namespace {

constexpr Index kArrayBytes = 1000;

/// Iteration i writes element `scale * i` of one array from a stretch of another around there, or from one
/// fixed element as well. An element is a byte.
struct InventedSweep {
  Index count = 0, scale = 1, below = 0, above = 0, target = 0, source = 0, fixed = -1;

  Footprint footprintOf(Interval iterations) const {
    const Interval own{scale * iterations.begin, (scale * (iterations.end - 1)) + 1};
    Footprint runs{{own.shift(target), 0, XMP_RT_WRITE}, {own.widen(below, above).shift(source), 1}};
    if (fixed >= 0) runs.push_back({Interval{fixed, fixed + 1}.shift(source), 1});
    return runs;
  }
  void run(Interval iterations, std::vector<unsigned>& memory) const {
    for (Index each = iterations.begin; each < iterations.end; ++each) {
      unsigned& written = memory[target + (scale * each)];
      for (Index offset = -below; offset <= above; ++offset)
        written = (written * 31) + memory[source + (scale * each) + offset];
      if (fixed >= 0) written += memory[source + fixed];
    }
  }
};

InventedSweep inventSweep(Random& random) {
  const Index scale = random.between(1, 5) == 1 ? 2 : 1;
  const int target = random.between(0, 2);
  const auto startOf = [](int array) { return (array * kArrayBytes) + 10; };
  return {random.between(1, 8) == 1 ? random.between(1, 5) : (200 / scale) - random.between(0, 2),
          scale,
          random.between(0, 3),
          random.between(0, 3),
          startOf(target),
          startOf((target + random.between(1, 2)) % 3),
          random.between(1, 8) == 1 ? random.between(0, 199) : -1};
}

TEST(Skewing, GivesWhatTheLoopsGiveInOrder) {
  Random random;
  for (int trial = 0; trial < 400; ++trial) {
    std::vector<InventedSweep> sweeps(random.between(1, 12));
    std::vector<unsigned> expected(3 * kArrayBytes);
    for (unsigned& each : expected) each = random.between(0, 99);
    std::vector<unsigned> memory = expected;
    std::vector<ChainedLoop> loops;
    for (InventedSweep& sweep : sweeps) {
      sweep = inventSweep(random);
      sweep.run({0, sweep.count}, expected);
      loops.push_back(
          {sweep.count, random.between(1, 20), std::bind_front(&InventedSweep::footprintOf, sweep)});
    }
    const int workers = random.between(1, 5);
    std::vector<std::vector<Interval>> done(loops.size());
    // Workers run at once, so any order of them must do.
    for (int turn = 0, first = random.between(0, workers); turn < workers; ++turn) {
      const std::vector<Interval> trapezoid = trapezoidOf(loops, (first + turn) % workers, workers);
      for (const auto& [loop, iterations] : wavesThrough(loops, trapezoid)) {
        sweeps[loop].run(iterations, memory);
        done[loop].push_back(iterations);
      }
    }
    for (size_t loop = 0; loop < loops.size(); ++loop)
      for (const Interval gap : subtract({0, loops[loop].count}, done[loop])) sweeps[loop].run(gap, memory);
    ASSERT_EQ(memory, expected) << "trial " << trial;
  }
}

TEST(Skewing, AStencilLagsAndShrinksByItsRadius) {
  std::vector<ChainedLoop> loops;
  for (Index step = 0; step < 4; ++step) {
    const InventedSweep sweep{300, 1, 2, 2, step % 2 * kArrayBytes, (1 - (step % 2)) * kArrayBytes};
    loops.push_back({sweep.count, 10, std::bind_front(&InventedSweep::footprintOf, sweep)});
  }
  const std::vector<Interval> trapezoid = trapezoidOf(loops, 1, 3);
  EXPECT_EQ(trapezoid, (std::vector<Interval>{{100, 200}, {102, 198}, {104, 196}, {106, 194}}));
  const std::vector<ChainTile> tiles = wavesThrough(loops, trapezoid);
  EXPECT_EQ(tiles[1].iterations, (Interval{102, 108}));
  EXPECT_LE(tiles.size(), 4 * 11);
}

}  // namespace
}  // namespace xmp
