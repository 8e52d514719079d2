#include <gtest/gtest.h>

#include <array>
#include <deque>
#include <map>

#include "layout/halo_plan.h"
#include "layout/move_plan.h"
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
    Template::Axis& distributed = array.with.axes[axis ^ swapped];
    if (random.coin()) continue;
    for (int node = 0; node < array.with.grid.extents[axis ^ swapped]; ++node)
      distributed.ends.push_back(random.between(0, static_cast<int>(distributed.range.size())));
    std::ranges::sort(distributed.ends);
    distributed.ends.back() = distributed.range.size();
  }
  return array;
}

TEST(Layout, GridFitsExactly) {
  EXPECT_EQ(Grid::fit({std::nullopt, 4}, 12), (Grid{{3, 4}}));
  EXPECT_FALSE(Grid::fit({std::nullopt, 5}, 12));
  EXPECT_FALSE(Grid::fit({2, 3}, 12));
  EXPECT_EQ(Grid::fit({std::nullopt, std::nullopt, std::nullopt}, 24), (Grid{{4, 3, 2}}));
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
    std::map<std::pair<int, int>, std::deque<std::vector<Point>>> inFlight;
    for (int rank = 0; rank < ranks; ++rank)
      for (const HaloMessage& message : planHalo(array, widths, false, rank).sends) {
        auto& values = inFlight[{rank, message.peer}].emplace_back();
        for (const Point& point : pointsOf(message.box)) values.push_back(memories[rank].at(point));
      }
    for (int rank = 0; rank < ranks; ++rank)
      for (const HaloMessage& message : planHalo(array, widths, false, rank).receives) {
        auto& queue = inFlight[{message.peer, rank}];
        const std::vector<Point> points = pointsOf(message.box);
        ASSERT_FALSE(queue.empty());
        ASSERT_EQ(points.size(), queue.front().size());
        for (size_t k = 0; k < points.size(); ++k)
          ASSERT_TRUE(memories[rank].emplace(points[k], queue.front()[k]).second);
        queue.pop_front();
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

TEST(Layout, ACycleNumbersItsOwnIndicesInOrder) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    const Index start = random.between(-5, 5);
    const Template layout{{{{start, start + 40}, 0, random.between(1, 5)}}, {{random.between(1, 4)}}};
    const int rank = random.between(0, layout.grid.extents[0] - 1);
    const xmp_rt_cycle cycle = layout.cycleOf(0, rank);
    Index own = 0;
    for (Index index = start; index < start + 40; ++index) {
      ASSERT_EQ(xmp_rt_own(cycle, index), own);
      if (layout.ownerOf(0, index).first != rank) continue;
      ASSERT_EQ(xmp_rt_global(cycle, own++), index);
    }
    const Index step = random.between(1, 7) * (random.coin() ? 1 : -1);
    const Index from = start + random.between(0, 39);
    const Index to = start + random.between(0, 39);
    Index expected = step > 0 ? to + 1 : to - 1;
    for (Index trip = xmp_rt_trips(from, to, step); trip-- > 0;)
      if (layout.ownerOf(0, from + (trip * step)).first == rank) expected = from + (trip * step);
    ASSERT_EQ(xmp_rt_next(cycle, from, to, step), expected);
  }
}

/// Some of six nodes in some grid and order, with each axis in blocks, cyclic or replicated.
MoveSide randomSide(Random& random, const std::vector<Index>& lengths) {
  MoveSide side;
  Grid& grid = side.layout.with.grid;
  grid.extents =
      std::array<std::vector<int>, 5>{{{2, 3}, {3, 2}, {6, 1}, {2, 2}, {1, 3}}}[random.between(0, 4)];
  std::vector<int> ranks{0, 1, 2, 3, 4, 5};
  for (int swaps = random.between(0, 3); swaps > 0; --swaps)
    std::swap(ranks[random.between(0, 5)], ranks[random.between(0, 5)]);
  ranks.resize(grid.size());
  grid.seat(ranks);
  const int fixed = lengths.size() == 1 ? random.between(0, 1) : -1;
  auto length = lengths.begin();
  for (int axis = 0; axis < 2; ++axis) {
    side.layout.with.axes.push_back({{0, 50}, axis, random.between(0, 3)});
    side.layout.axes.push_back({47, random.between(0, 3) == 0 ? -1 : axis, random.between(0, 3), {}});
    const bool isSection = axis != fixed && length != lengths.end();
    const Index count = isSection ? *length++ : 1;
    const Slice slice{random.between(0, 4), count, random.between(1, std::min<int>(3, 42 / count)),
                      isSection};
    side.slices.push_back(random.between(0, 2) == 0 ? slice.reversed() : slice);
  }
  return side;
}

TEST(Layout, AGmoveGivesEveryHolderItsElements) {
  Random random;
  for (int round = 0; round < 1000; ++round) {
    std::vector<Index> lengths(random.between(0, 2));
    for (Index& length : lengths) length = random.between(1, lengths.size() == 1 ? 40 : 9);
    const MoveSide to = randomSide(random, lengths);
    const MoveSide from = randomSide(random, lengths);
    // The positions, along the sections, of the elements that a node holds, by their offsets in its memory.
    const auto holdings = [&](const MoveSide& side, int rank) {
      std::map<Index, std::vector<Index>> held;
      const Box stored = side.layout.stored(rank);
      for (const Point& at : pointsOf({{0, side.slices[0].count}, {0, side.slices[1].count}})) {
        Index offset = 0;
        std::vector<Index> positions;
        bool holds = side.layout.with.grid.holds(rank);
        for (int axis = 0; axis < 2; ++axis) {
          const Index index = side.slices[axis].first + (at[axis] * side.slices[axis].step);
          holds &= side.layout.gridAxis(axis) < 0 ||
                   side.layout.with.ownerOf(axis, index + side.layout.axes[axis].offset).first ==
                       side.layout.with.grid.coordinates(rank)[axis];
          offset = (offset * stored[axis].size()) + side.layout.storedIndex(axis, rank, index) -
                   stored[axis].begin;
          if (side.slices[axis].isSection) positions.push_back(at[axis]);
        }
        if (holds) held[offset] = positions;
      }
      return held;
    };
    const auto offsetsOf = [](const MoveSide& side, int rank, const Move& move) {
      std::vector<Index> offsets;
      for (const Strided& block : patternOf(side.layout.stored(rank), move, 1, 0))
        for (const Point& at : pointsOf({{0, block.rows}, {0, block.width}}))
          offsets.push_back(block.begin + (at[0] * block.rowPitch) + at[1]);
      return offsets;
    };
    std::map<std::pair<int, int>, std::vector<std::vector<Index>>> inFlight;
    std::vector<int> holders;
    for (int rank = 0; rank < 6; ++rank) {
      const MovePlan plan = planMove(to, from, rank);
      const auto held = holdings(from, rank);
      if (!held.empty()) holders.push_back(rank);
      for (const Move& move : plan.sends) {
        std::vector<Index> offsets = offsetsOf(from, rank, move);
        ASSERT_TRUE(std::ranges::is_sorted(offsets)) << round;
        reverseAxes({reinterpret_cast<char*>(offsets.data()), offsets.size() * sizeof(Index)}, move.shape(),
                    plan.reversedAxes);
        for (const Index offset : offsets) inFlight[{rank, move.peer}].push_back(held.at(offset));
      }
    }
    ASSERT_TRUE(std::ranges::is_permutation(holdersOf(from), holders)) << round;
    for (int rank = 0; rank < 6; ++rank) {
      std::map<Index, std::vector<Index>> received;
      for (const Move& move : planMove(to, from, rank).receives) {
        const std::vector<Index> offsets = offsetsOf(to, rank, move);
        const auto message = inFlight.extract({move.peer, rank});
        ASSERT_TRUE(message && message.mapped().size() == offsets.size()) << round;
        for (size_t k = 0; k < offsets.size(); ++k) received[offsets[k]] = message.mapped()[k];
      }
      ASSERT_EQ(received, holdings(to, rank)) << round;
    }
    ASSERT_TRUE(inFlight.empty()) << round;
  }
}

ArrayLayout onManyNodes(Index size, Index cycle) {
  ArrayLayout array;
  array.with.grid.extents = {4096};
  array.with.axes.push_back({{0, size}, 0, cycle});
  array.axes.push_back({size, 0, 0, {}});
  return array;
}

TEST(Layout, APlanBetweenBlocksAndCyclesDoesNotVisitElements) {
  constexpr Index kSize = 4096L << 30;
  const auto side = [](Index cycle) { return MoveSide{onManyNodes(kSize, cycle), {{0, kSize, 1, true}}}; };
  const MovePlan plan = planMove(side(1), side(0), 700);
  ASSERT_EQ(plan.sends.size(), 4096);
  ASSERT_EQ(plan.receives.size(), 4096);
  EXPECT_EQ(plan.sends[5].pieces[0].size(), 1);
  EXPECT_EQ(plan.sends[5].pieces[0][0].slices, (std::vector<Slice>{{(700L << 30) + 5, 1 << 18, 4096}}));
  EXPECT_EQ(plan.receives[5].pieces[0][0].slices, (std::vector<Slice>{{5L << 18, 1 << 18, 1}}));
}

TEST(Layout, ARankOfManyTalksOnlyToItsNeighbours) {
  const auto plan = planHalo(onManyNodes(4096L << 24, 0), {{1, 0}}, false, 700);
  ASSERT_EQ(plan.receives.size(), 1);
  EXPECT_EQ(plan.receives[0].peer, 699);
  EXPECT_EQ(plan.receives[0].box, (Box{{(700L << 24) - 1, 700L << 24}}));
  ASSERT_EQ(plan.sends.size(), 1);
  EXPECT_EQ(plan.sends[0].peer, 701);
}

}  // namespace
}  // namespace xmp
