#include <gtest/gtest.h>

#include <array>
#include <map>

#include "layout/halo_plan.h"
#include "random.h"

namespace xmp {
namespace {

using Point = std::array<Index, 2>;

int ranksOf(const Grid& grid) { return grid.extents[0] * grid.extents[1]; }

std::vector<Point> pointsOf(const Box& box) {
  std::vector<Point> points;
  for (Index i = box[0].begin; i < box[0].end; ++i)
    for (Index j = box[1].begin; j < box[1].end; ++j) points.push_back({i, j});
  return points;
}

ArrayLayout randomArray(Random& random) {
  ArrayLayout array;
  array.with.grid.extents = {random.between(1, 5), random.between(1, 4)};
  const int swapped = random.between(0, 1);
  array.with.axes.resize(2);
  for (int axis = 0; axis < 2; ++axis) {
    const Index extent = random.between(1, 11);
    const Index offset = random.between(-2, 2);
    const bool full = random.between(0, 4) == 0;
    const Width shadow =
        full ? Width{.full = true} : Width{random.between(0, 4), random.between(0, 4), random.coin()};
    array.axes.push_back({extent, axis ^ swapped, offset, shadow});
    array.with.axes[axis ^ swapped] = {
        {offset - random.between(0, 2), offset + extent + random.between(0, 2)}, axis ^ swapped};
  }
  return array;
}

TEST(Layout, GridFitsExactly) {
  EXPECT_EQ(Grid::fit({std::nullopt, 4}, 12), (Grid{{3, 4}}));
  EXPECT_FALSE(Grid::fit({std::nullopt, 5}, 12));
  EXPECT_FALSE(Grid::fit({2, 3}, 12));
}

TEST(Layout, OwnersOfASectionAreThoseOfItsElements) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const Template layout = randomArray(random).with;
    std::vector<Section> sections;
    for (const auto& axis : layout.axes)
      sections.push_back(
          {axis.range.widen(-random.between(0, 3), -random.between(0, 3)), random.between(1, 4)});
    std::vector<int> expected;
    for (int rank = 0; rank < ranksOf(layout.grid); ++rank) {
      const auto isSelected = [&](const Point& point) {
        const auto along = [&](int axis) {
          return sections[axis].range.contains(point[axis]) &&
                 (point[axis] - sections[axis].range.begin) % sections[axis].step == 0;
        };
        return along(0) && along(1);
      };
      if (std::ranges::any_of(pointsOf({layout.owned(0, rank), layout.owned(1, rank)}), isSelected))
        expected.push_back(rank);
    }
    EXPECT_EQ(ownersOf(layout, sections, 0), expected);
  }
}

/// Carries out every rank's plan on memories in which each element holds the indices of its source.
TEST(Layout, ReflectFillsEveryShadowFromItsOwner) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const ArrayLayout array = randomArray(random);
    const int ranks = ranksOf(array.with.grid);
    std::vector<std::map<Point, Point>> memories(ranks);
    size_t owned = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      for (const Point& point : pointsOf({array.owned(0, rank), array.owned(1, rank)}))
        memories[rank][point] = point;
      owned += memories[rank].size();
    }
    ASSERT_EQ(owned, array.axes[0].extent * array.axes[1].extent);

    const std::vector widths{array.axes[0].shadow, array.axes[1].shadow};
    std::vector<std::vector<HaloPhase>> plans(ranks);
    for (int rank = 0; rank < ranks; ++rank) plans[rank] = planHalo(array, widths, false, rank);
    std::map<std::array<int, 3>, std::vector<std::vector<Point>>> inFlight;
    std::vector<size_t> sent(ranks);
    std::vector<size_t> finished(ranks);
    for (int sweep = 0; sweep < 4; ++sweep)
      for (int rank = 0; rank < ranks; ++rank) {
        if (finished[rank] == plans[rank].size()) continue;
        const HaloPhase& phase = plans[rank][finished[rank]];
        if (std::exchange(sent[rank], finished[rank] + 1) == finished[rank])
          for (const HaloMessage& message : phase.sends) {
            auto& values = inFlight[{rank, message.peer, message.tag}].emplace_back();
            for (const Point& point : pointsOf(message.box)) values.push_back(memories[rank].at(point));
          }
        const auto queueOf = [&](const HaloMessage& message) {
          return &inFlight[{message.peer, rank, message.tag}];
        };
        if (std::ranges::any_of(phase.receives,
                                [&](const auto& message) { return queueOf(message)->empty(); }))
          continue;
        for (const HaloMessage& message : phase.receives) {
          const std::vector<Point> points = pointsOf(message.box);
          ASSERT_EQ(points.size(), queueOf(message)->front().size());
          for (size_t k = 0; k < points.size(); ++k) memories[rank][points[k]] = queueOf(message)->front()[k];
          queueOf(message)->erase(queueOf(message)->begin());
        }
        ++finished[rank];
      }

    for (const auto& [route, queue] : inFlight) EXPECT_TRUE(queue.empty());
    for (int rank = 0; rank < ranks; ++rank) {
      std::map<Point, Point> expected;
      for (const Point& point : pointsOf({array.reach(0, rank, widths[0]), array.reach(1, rank, widths[1])}))
        for (int axis = 0; axis < 2; ++axis)
          expected[point][axis] = (point[axis] + (4 * array.axes[axis].extent)) % array.axes[axis].extent;
      ASSERT_EQ(memories[rank], expected) << "round " << round << ", rank " << rank;
    }
  }
}

TEST(Layout, ARankOfManyTalksOnlyToItsNeighbours) {
  const ArrayLayout array{{{{{0, 4096L << 24}, 0}}, {{4096}}}, {{4096L << 24, 0, 0, {1, 0}}}};
  const auto plan = planHalo(array, {{1, 0}}, false, 700);
  ASSERT_EQ(plan.size(), 1);
  ASSERT_EQ(plan[0].receives.size(), 1);
  EXPECT_EQ(plan[0].receives[0].peer, 699);
  EXPECT_EQ(plan[0].receives[0].box, (Box{{(700L << 24) - 1, 700L << 24}}));
  ASSERT_EQ(plan[0].sends.size(), 1);
  EXPECT_EQ(plan[0].sends[0].peer, 701);
}

}  // namespace
}  // namespace xmp
