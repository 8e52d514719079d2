#include <gtest/gtest.h>

#include <set>

#include "layout/indirect/ghosts.h"
#include "layout/indirect/merge.h"
#include "layout/indirect/reach.h"
#include "layout/indirect/slot_lists.h"
#include "plan/ghost_phases.h"
#include "random.h"

namespace xmp {
namespace {

/// Rows of two components, in blocks, cycles or unequal blocks.
ArrayLayout meshLayout(Random& random, int ranks, Index rows) {
  Template::Axis axis{{0, rows}, 0};
  if (const int format = random.between(0, 2); format == 1) {
    axis.cycle = random.between(1, 4);
  } else if (format == 2) {
    for (int rank = 1; rank < ranks; ++rank) axis.ends.push_back(random.between(0, static_cast<int>(rows)));
    axis.ends.push_back(rows);
    std::ranges::sort(axis.ends);
  }
  return {{{axis}, {{ranks}}}, {{rows, 0, 0, {}}, {2, -1, 0, {}}}};
}

bool liesInOne(Index number, const std::vector<Interval>& intervals) {
  return std::ranges::any_of(intervals, [&](Interval each) { return each.contains(number); });
}

TEST(Ghosts, EachRemoteRecordIsAskedOfItsOwnerOnce) {
  Random random;
  for (int trial = 0; trial < 200; ++trial) {
    const int ranks = random.between(1, 7);
    const int rows = random.between(1, 60);
    const ArrayLayout layout = meshLayout(random, ranks, rows);
    std::vector<RecordMap> maps;
    std::vector<std::vector<Index>> stored;  // Each record holds its key.
    for (int rank = 0; rank < ranks; ++rank)
      stored.emplace_back(maps.emplace_back(layout, 1, rank).stored(), -1);
    for (Index key = 0; key < rows; ++key) {
      const int owner = maps[0].ownerOf(key);
      for (int rank = 0; rank < ranks; ++rank) ASSERT_EQ(maps[rank].ownSlot(&key) >= 0, rank == owner);
      stored[owner][maps[owner].ownSlot(&key)] = key;
    }
    const int rank = random.between(0, ranks - 1);
    std::vector<Index> slots = stored[rank];
    GhostTable table;
    std::set<Index> remote;
    for (int use = 0; use < 80; ++use) {
      const Index key = random.between(0, rows - 1);
      if (maps[rank].ownSlot(&key) >= 0) continue;
      ASSERT_EQ(table.find(key) >= 0, remote.contains(key));
      if (!remote.insert(key).second) continue;
      table.add(key, std::ssize(slots));
      slots.push_back(-1);
    }
    const GhostRequests requests = requestsFor(table, maps[rank], 1);
    size_t asked = 0;
    for (const auto& [owner, keys] : requests.keys) {
      const std::vector<Index> served = slotsOf(keys, maps[owner]);
      for (size_t at = 0; at < keys.size(); ++at, ++asked)
        slots[requests.slots.at(owner)[at]] = stored[owner][served[at]];
    }
    EXPECT_EQ(asked, remote.size());
    for (const Index key : remote) EXPECT_EQ(slots[table.find(key)], key);
  }
}

TEST(Ghosts, OneOfAHundredThousandRanksPlansOnlyForItsNeighbours) {
  constexpr int kRanks = 100000;
  constexpr int kRank = 70000;
  constexpr Index kRows = 1000000;
  const Template with{{{{0, kRanks * kRows}, 0}}, {{kRanks}}};
  const ArrayLayout layout{with, {{kRanks * kRows, 0, 0, {}}}};
  const RecordMap records(layout, 1, kRank);
  GhostTable table;
  for (const int peer : {3, kRank - 1, kRank + 1})
    for (Index row = 0; row < 1000; ++row)
      table.add((peer * kRows) + (7 * row), kRows + std::ssize(table.entries()));
  const GhostRequests requests = requestsFor(table, records, 1);
  ASSERT_EQ(requests.keys.size(), 3U);
  EXPECT_EQ(slotsOf(requests.keys.at(3), RecordMap(layout, 1, 3)).back(), 7 * 999);
  EXPECT_LT(table.pairs().size(), 10 * table.entries().size());
}

TEST(Ghosts, AnIndexOutsideTheArrayKeepsItsValueAndDimension) {
  const Template with{{{{0, 10}, 0}}, {{2}}};
  const ArrayLayout layout{with, {{3, -1, 0, {}}, {10, 0, 0, {}}}};
  for (const Index index : {-7L, 10L, 1L << 40}) {
    const Index code = -1 - RecordMap(layout, 2, 0).keyOf(std::array{2L, index}.data());
    EXPECT_EQ(code % 8, 1);
    EXPECT_EQ(unfolded(code / 8), index);
  }
}

TEST(SlotLists, GiveBackWhatRaggedLoopsHaveAdded) {
  Random random;
  for (int trial = 0; trial < 100; ++trial) {
    const int depth = random.between(1, 3);
    std::map<std::vector<Index>, int> added;
    for (int use = random.between(1, 200); use > 0; --use) {
      std::vector<Index> counters(depth);
      for (Index& each : counters) each = random.between(-5, 6);
      added[counters] = random.between(0, 1000);
    }
    SlotLists lists(depth);
    std::vector<Index> numbers;
    std::vector<int> slots;
    for (const auto& [counters, slot] : added) {
      numbers.push_back(counters[0] + 5);
      numbers.insert(numbers.end(), counters.begin(), counters.end());
      slots.push_back(slot);
    }
    const size_t cut = random.between(0, static_cast<int>(slots.size()) - 1);
    lists.add({numbers.data(), 1 + depth, std::span(slots).first(cut)});
    lists.add({&numbers[cut * (1 + depth)], 1 + depth, std::span(slots).subspan(cut)});
    for (const auto& [counters, slot] : added) ASSERT_EQ(lists.at(counters), slot);
  }
}

TEST(SlotReach, CoversWhatEachIterationUsesAndLittleMore) {
  Random random;
  for (const int count : {1, 100, 9000, 70001}) {
    SlotReach reach(count);
    std::vector<std::pair<Index, Index>> uses;
    for (Index iteration = 0; iteration < count; iteration += random.between(1, 3)) {
      uses.emplace_back(iteration, iteration < 5 ? count + iteration : iteration);
      uses.emplace_back(iteration, (iteration + (count / 2)) % count);
    }
    for (const auto& [iteration, slot] : uses)
      reach.add({&iteration, 1, std::array{static_cast<int>(slot)}}, 1);
    reach.close();
    const std::vector<Interval> waiting = reach.withGhosts();
    for (const auto& [iteration, slot] : uses) {
      ASSERT_TRUE(liesInOne(slot, reach.of({iteration, iteration + 1})));
      ASSERT_TRUE(slot < count || liesInOne(iteration, waiting));
    }
    Index reached = 0;
    for (const Interval each : coarsened(reach.of({count / 4, count / 2}), 4)) reached += each.size();
    EXPECT_LE(reached, (0.51 * count) + 32);
    EXPECT_LE(waiting.back().end, (count / 200) + 8);
  }
}

TEST(GhostPhases, CutEachShareAndPutNothingFirstThatWaits) {
  Random random;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<Interval> shares;
    for (Index begin = 0; shares.size() < 3; begin = shares.back().end)
      shares.push_back({begin, begin + random.between(0, 50)});
    const std::vector<Interval> awaiting{Interval{0, 4}.shift(random.between(0, 150)),
                                         {0, random.between(0, 5)}};
    const auto phases = phasesAround(shares, awaiting);
    for (size_t worker = 0; worker < shares.size(); ++worker)
      for (Index iteration = 0; iteration < 150; ++iteration) {
        ASSERT_EQ(
            std::ranges::count_if(phases, [&](const auto& each) { return each[worker].contains(iteration); }),
            shares[worker].contains(iteration) ? 1 : 0);
        ASSERT_FALSE(phases[0][worker].contains(iteration) && liesInOne(iteration, awaiting));
      }
  }
  EXPECT_EQ(phasesAround(std::array{Interval{0, 100}}, {{0, 3}, {96, 100}})[0][0], (Interval{3, 96}));
}

TEST(RecordMerge, AddsUpdatesThatMeetAndRefusesOtherWrites) {
  const auto merged = [](const RecordMerge& merge, std::array<double, 2> own, std::array<double, 2> after) {
    const std::array before{1.0, 2.0};
    const bool holds =
        merge.apply(reinterpret_cast<char*>(own.data()), reinterpret_cast<const char*>(before.data()),
                    reinterpret_cast<const char*>(after.data()));
    return holds ? std::optional(own) : std::nullopt;
  };
  EXPECT_EQ(merged({16, XMP_RT_F64}, {5, 2}, {1, 7}), (std::array{5.0, 7.0}));
  EXPECT_EQ(merged({16, XMP_RT_F64, XMP_RT_SUM}, {5, 2}, {4, 2}), (std::array{8.0, 2.0}));
  EXPECT_EQ(merged({16, XMP_RT_F64, std::nullopt, true}, {5, 2}, {5, 2}), (std::array{5.0, 2.0}));
  EXPECT_FALSE(merged({16, XMP_RT_F64, std::nullopt, true}, {5, 2}, {4, 2}));
  EXPECT_FALSE(merged({16, XMP_RT_F64}, {5, 2}, {5, 2}));
}

}  // namespace
}  // namespace xmp
