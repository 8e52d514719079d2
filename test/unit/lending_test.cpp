#include <gtest/gtest.h>

#include "balance/split.h"
#include "graph/remote/batch_writer.h"
#include "graph/remote/heartbeats.h"
#include "invented_node.h"

namespace xmp {
namespace {

/// The lenders of an invented job, which pass batches on and fold their outcomes.
class InventedLenders {
 public:
  /// Returns what comes back. Each kernel's result is its lender's rank, and they end in a random order.
  Outcome send(const Batch& batch) {
    std::vector<std::pair<int, int>> kernels;
    passOn(0, batch, kernels);
    std::optional<Outcome> back;
    for (; !kernels.empty(); kernels.pop_back()) {
      std::swap(kernels[random_.between(0, static_cast<int>(kernels.size()) - 1)], kernels.back());
      auto [rank, kernel] = kernels.back();
      std::string record = wire::encode(static_cast<double>(rank));
      record.resize(recordBytes(batch.body.fields));
      auto reply = folders_[rank].addOwn(kernel, {batch.number, {{0, static_cast<float>(rank)}}, record}, 0);
      while (reply && reply->rank != 0) {
        const int sender = std::exchange(rank, reply->rank);
        reply = folders_[rank].addBranch(sender, reply->outcome, 0);
      }
      EXPECT_FALSE(back);
      if (reply) back = reply->outcome;
    }
    return back.value();
  }

  std::map<int, std::vector<size_t>> sent;  ///< The sizes of each rank's messages.
  std::map<int, std::vector<order::Order>> orders;

 private:
  void passOn(int sender, const Batch& given, std::vector<std::pair<int, int>>& kernels) {
    const int rank = given.body.parts.front().rank;
    const std::string bytes = wire::encode(sending_[{sender, rank}].pack(given));
    sent[sender].push_back(bytes.size());
    const Batch batch = receiving_[{sender, rank}].unpack(wire::decode<PackedBatch>(bytes));
    const Batch::Part& own = batch.body.parts.front();
    EXPECT_EQ(batch.number - own.gap, std::exchange(lastBatches_[rank], batch.number));
    orders[rank] = wire::decode<std::vector<order::Order>>(own.orders);
    folders_[rank].expect(batch, sender);
    for (int kernel = 0; kernel < own.kernels; ++kernel) kernels.emplace_back(rank, kernel);
    for (const Batch& branch : batch.branches()) passOn(rank, branch, kernels);
  }

  std::map<std::pair<int, int>, BatchCache> sending_, receiving_;
  std::map<int, OutcomeFolder> folders_;
  std::map<int, long> lastBatches_;
  Random random_;
};

/// Runs steps of a stencil with a sum, and returns the size of the first rank's message in the last.
size_t steadyStepOn(int count) {
  constexpr Index kRowBytes = 1 << 15;
  const DeviceTraits remote{.memoryBytes = 1L << 36,
                            .largestBuffer = 1L << 36,
                            .peers = kDevices,
                            .leastOverlappedBytes = 0,
                            .isRemote = true};
  InventedNode node(4, count, remote, 2 + (100 * (count + 1)), kRowBytes);
  BatchWriter writer([](const void*) { return order::Symbol(); });
  for (int device = 0; device < count; ++device) writer.places[device] = {device + 1};
  InventedLenders lenders;
  const std::vector<Interval> shares =
      splitAtRatio(Workload(node.rows - 2), node.team, count / (count + 1.0));
  size_t planned = 0;
  for (Index step = 0; step < 8; ++step) {
    EXPECT_TRUE(node.step((1 + (step % 2)) << 40, (2 - (step % 2)) << 40, shares, true));
    for (; planned < node.machine.nodes.size(); ++planned)
      if (const auto& each = node.machine.nodes[planned]; each.task) writer.add(*each.task, each.event);
    lenders.sent.clear();
    const auto [batch, kernels] = writer.take().value();
    const Outcome outcome = lenders.send(batch);
    double sum = 0;
    for (size_t place = 0; place < kernels.size(); ++place) {
      EXPECT_EQ(outcome.kernels.at(place).seconds, kernels[place].first.device + 1);
      sum += outcome.kernels[place].seconds;
    }
    EXPECT_EQ(wire::decode<double>(outcome.record), sum);
  }
  for (const auto& [rank, sizes] : lenders.sent) EXPECT_LE(sizes.size(), rank == 0 ? 1U : 2U);
  for (const auto& [rank, orders] : lenders.orders) {
    std::multiset<int> others;
    for (const order::Order& each : orders)
      if (const auto* seam = std::get_if<order::Transfer>(&each); seam != nullptr && seam->bytes == kRowBytes)
        others.insert(seam->rank - rank);
    EXPECT_EQ(others, rank < count ? (std::multiset{-1, -1, 1, 1}) : (std::multiset{-1, -1}));
  }
  return lenders.sent[0].front();
}

TEST(Lending, TheFirstRanksMessageDoesNotGrowWithTheLenders) {
  const size_t withOne = steadyStepOn(1);
  EXPECT_LT(withOne, 64U);
  for (const int count : {2, 7, 63, static_cast<int>(kMostDevices)}) EXPECT_EQ(steadyStepOn(count), withOne);
}

TEST(Lending, OnlyTheNeighboursOfASilentRankLoseIt) {
  constexpr int kRanks = 12, kSilent = 5;
  std::vector<Heartbeats> ranks;
  for (int rank = 0; rank < kRanks; ++rank) ranks.emplace_back(rank, kRanks, 6);
  std::vector<std::pair<int, int>> losses;
  // All are suspended for an hour, which counts for nothing. Then one is cut off.
  for (int tick = 0; tick < 400; ++tick)
    for (int rank = 0; rank < kRanks; ++rank) {
      if (rank == kSilent && tick > 200) continue;
      for (const int other : ranks[rank].pass((tick / 10.0) + (tick > 100 ? 3600 : 0)))
        ranks[other].hear(rank);
      const std::optional<int> lost = ranks[rank].takeLost();
      if (lost) losses.emplace_back(rank, *lost);
      EXPECT_TRUE(!lost || (tick > 250 && tick < 285));
    }
  EXPECT_EQ(losses, (std::vector<std::pair<int, int>>{{2, kSilent}, {10, kSilent}, {11, kSilent}}));
}

}  // namespace
}  // namespace xmp
