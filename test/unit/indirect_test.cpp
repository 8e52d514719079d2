#include <gtest/gtest.h>

#include <set>

#include "invented_node.h"
#include "layout/indirect/ghosts.h"
#include "layout/indirect/merge.h"
#include "layout/indirect/reach.h"
#include "layout/indirect/slot_lists.h"
#include "layout/indirect/users.h"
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

/// As an inspector takes them.
struct Notes {
  void add(Index iteration, std::vector<Index> counters, Index slot) {
    if (depth > 0) counters.back() -= std::ssize(slots);
    if (runs.empty() || (depth > 0 ? !std::equal(runs.end() - depth, runs.end(), counters.begin())
                                   : runs.back() != iteration)) {
      runs.insert(runs.end(), {std::ssize(slots), iteration});
      runs.insert(runs.end(), counters.begin(), counters.end());
    }
    slots.push_back(static_cast<int>(slot));
  }
  NotedUses uses() const { return {runs, depth, slots}; }

  int depth = 0;
  std::vector<Index> runs{};
  std::vector<int> slots{};
};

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
    Notes notes{depth};
    for (const auto& [counters, slot] : added) {
      notes.add(counters[0] + 5, counters, slot);
      if (random.between(0, 40) == 0) lists.add(std::exchange(notes, {depth}).uses());
    }
    lists.add(notes.uses());
    for (const auto& [counters, slot] : added) {
      const Interval bytes = lists.slotsOf(Interval{0, 1}.shift(counters[0] + 5));
      ASSERT_GT(std::count(reinterpret_cast<int*>(pointerTo(bytes.begin)),
                           reinterpret_cast<int*>(pointerTo(bytes.end)), slot),
                0);
    }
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
    Notes notes;
    for (const auto& [iteration, slot] : uses) {
      notes.add(iteration, {}, slot);
      if (random.between(0, 3) == 0) reach.add(std::exchange(notes, {}).uses(), 1);
    }
    reach.add(notes.uses(), 1);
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

TEST(SlotUsers, ListWhatASharesIterationsUseAndLittleMore) {
  constexpr int kCount = 5000;
  Random random;
  SlotUsers users;
  std::vector<std::pair<Index, Index>> uses;
  for (int use = 0; use < 3; ++use) {
    Notes notes{1};
    for (Index iteration = 0; iteration < kCount; ++iteration)
      notes.add(iteration, {iteration}, uses.emplace_back(iteration, random.between(0, kCount)).second);
    users.add(notes.uses(), 1);
  }
  for (const Interval share : {Interval{0, 1234}, {1234, 3001}, {3001, kCount}}) {
    std::set<int> wanted;
    for (const auto& [iteration, slot] : uses)
      if (share.contains(iteration) && slot >= 100) wanted.insert(static_cast<int>(slot));
    std::vector<int> listed;
    users.list({100, 2L * kCount}, share, listed);
    EXPECT_TRUE(std::ranges::includes(listed, wanted));
    EXPECT_LE(listed.size(),
              (share.begin == 0 || share.end == kCount ? 1 : 1.05) * static_cast<double>(wanted.size()));
  }
}

/// An array of records of three numbers, whose bytes are strewn over the host and two devices.
class StrewnRecords {
 public:
  static constexpr Index kRecords = 400, kWidth = 3, kRecordBytes = kWidth * sizeof(int);

  StrewnRecords(Random& random, bool arePeers, bool hasKernel)
      : node_(1, 2, {1 << 20, 1 << 20, arePeers ? kDevices : 0}, 0, 0) {
    node_.computeForReal();
    node_.machine.hasRecordKernel = hasKernel;
    for (int& each : home_) each = random.between(1, 99);
    expected = home_;
    residency.cover({{span(), &label_, true}});
    Storage& storage = *residency.find(origin());
    for (size_t device = 0; device < 2; ++device) storage.hold(device, span(), false);
    for (Index begin = origin(), end = 0; begin < span().end; begin = end) {
      end = std::min(begin + random.between(1, 2500), span().end);
      const int holder = random.between(0, 2);
      if (holder == 2) continue;
      storage.bringTo(holder, {begin, end});
      node_.graph.waitForAll();
      if (random.between(0, 3) == 0) continue;
      storage.markWritten(memoryOf(holder), {begin, end});
      std::memset(pointerTo(begin), '?', end - begin);
    }
    *storage.traffic = {};
  }

  Index origin() const { return addressesOf(home_.data(), 0).begin; }
  Interval span() const { return addressesOf(home_.data(), kRecords * kRecordBytes); }
  /// What a memory has, current or not.
  const int* valuesIn(Memories memory) {
    node_.graph.waitForAll();
    return memory == kHost ? home_.data()
                           : reinterpret_cast<const int*>(node_.machine.at(
                                 residency.find(origin())->on(firstDeviceOf(memory), origin())));
  }
  Index moved() const {
    const Traffic& traffic = node_.traffic.at(&label_);
    return traffic.toDevices + traffic.fromDevices + traffic.betweenDevices;
  }

 private:
  std::vector<int> home_ = std::vector<int>(kRecords * kWidth);
  xmp_rt_label label_{"records", {"invented.c", 1}};
  InventedNode node_;

 public:
  Residency& residency = node_.residency;
  std::vector<int> expected;
};

TEST(RecordCopies, ReadSupplyAndFoldOnlyTheListedRecords) {
  constexpr Index kWidth = StrewnRecords::kWidth;
  Random random;
  for (int trial = 0; trial < 400; ++trial) {
    const bool hasKernel = trial % 7 != 0;
    StrewnRecords array(random, random.coin(), hasKernel);
    std::vector<int> slots;
    for (int slot = random.between(0, 20); slot < StrewnRecords::kRecords; slot += random.between(1, 12))
      slots.push_back(slot);
    auto list = std::make_shared<RecordList>(slots, StrewnRecords::kRecordBytes);
    const Selection selection{array.origin(), list->recordBytes(), [&](Interval) { return list; }};
    const auto placeOf = [&](size_t number) { return (slots[number / kWidth] * kWidth) + (number % kWidth); };
    std::vector<int> packed(slots.size() * kWidth, 7);
    const Memories target = kHost << random.between(0, 2);
    const int operation = trial % 4;
    if (RecordCopies copies(array.residency); operation == 0) {
      copies.read(*list, array.origin(), reinterpret_cast<char*>(packed.data()));
    } else if (operation == 1) {
      copies.supply(target, selection, array.span());
    } else {
      copies.write(selection, array.span(), RecordPlace::onHost(addressesOf(packed.data(), 0).begin, true),
                   operation == 2 ? std::optional(Folding{XMP_RT_I32, XMP_RT_SUM}) : std::nullopt);
    }
    // The list itself may go to two devices.
    if (hasKernel) {
      ASSERT_LE(array.moved(), (1.15 * list->packedBytes()) + (2 * list->slots().size_bytes())) << trial;
    }
    for (size_t number = 0; number < packed.size(); ++number) {
      int& expected = array.expected[placeOf(number)];
      if (operation >= 2) expected = operation == 2 ? expected + 7 : 7;
      ASSERT_EQ(operation == 0   ? packed[number]
                : operation == 1 ? array.valuesIn(target)[placeOf(number)]
                                 : expected,
                expected)
          << trial;
    }
    array.residency.acquire(array.span(), XMP_RT_READ);
    ASSERT_TRUE(std::equal(array.expected.begin(), array.expected.end(), array.valuesIn(kHost))) << trial;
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
