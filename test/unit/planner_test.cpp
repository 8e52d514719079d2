#include <gtest/gtest.h>

#include "balance/split.h"
#include "invented_node.h"

namespace xmp {
namespace {

constexpr Index kRow = 1 << 15;
/// Addresses that nothing has.
constexpr Index kOld = Index{1} << 40, kNew = Index{2} << 40;
constexpr DeviceTraits kLargeGpu{Index{80} << 30, Index{80} << 30, kDevices, false, true};

/// Runs steps in turn from one array to the other, and leaves only the last, from kOld to kNew, as recent.
void settle(InventedNode& node, double ratio, bool reduces = false) {
  const std::vector<Interval> shares = splitAtRatio(Workload(node.rows - 2), node.team, ratio);
  for (int step = 0; step < 5; ++step) {
    node.machine.mark();
    ASSERT_TRUE(step % 2 == 0 ? node.step(kNew, kOld, shares, reduces)
                              : node.step(kOld, kNew, shares, reduces));
  }
}

template <class Command>
const Command& commandOf(const InventedNode& node, size_t number) {
  return *node.machine.nodes.at(number).as<Command>();
}

TEST(Planner, EightGpusExchangeOnlySeamsAndHoldOnlyTheirShares) {
  InventedNode node(128, 8, kLargeGpu, 9002, kRow);
  settle(node, 8.0 / 9);
  const InventedMachine& machine = node.machine;
  const std::vector<size_t> kernels = machine.recent<KernelCall>();
  ASSERT_EQ(kernels.size(), 8U);
  for (Index gpu = 0; gpu < 8; ++gpu) {
    EXPECT_EQ(commandOf<KernelCall>(node, kernels[gpu]).indices, (Interval{1001, 2001}.shift(1000 * gpu)));
    EXPECT_LT(machine.usedBytes.at(gpu), 2 * 1070 * kRow);
    for (Index other = 0; other < gpu; ++other) EXPECT_TRUE(machine.mayOverlap(kernels[other], kernels[gpu]));
  }
  ASSERT_EQ(machine.recent<PeerCopy>().size(), 14U);
  for (const size_t number : machine.recent<PeerCopy>()) {
    const PeerCopy& copy = commandOf<PeerCopy>(node, number);
    const int target = machine.nodes[number].event.device;
    EXPECT_EQ(copy.bytes, kRow);
    EXPECT_EQ(std::abs(static_cast<int>(copy.peer) - target), 1);
    for (int gpu = 0; gpu < 8; ++gpu) EXPECT_EQ(machine.precedes(number, kernels[gpu]), gpu == target);
  }
  ASSERT_EQ(machine.recent<Upload>().size(), 1U);
  ASSERT_EQ(machine.recent<Download>().size(), 1U);
  const size_t download = machine.recent<Download>().front();
  EXPECT_EQ(commandOf<Upload>(node, machine.recent<Upload>().front()).from, node.rowsOf(kOld, {1000, 1001}));
  EXPECT_EQ(commandOf<Download>(node, download).to, node.rowsOf(kOld, {1001, 1002}));
  // The CPU workers wait for their seam, and for none of this step's kernels.
  const size_t share = machine.recentWaits().front();
  EXPECT_EQ(machine.nodes[share].kind, HostTask::Kind::Share);
  EXPECT_TRUE(machine.precedes(download, share));
  for (const size_t kernel : kernels) EXPECT_TRUE(machine.mayOverlap(kernel, share));
}

TEST(Planner, GpusWithoutALinkExchangeSeamsThroughTheHost) {
  DeviceTraits apart = kLargeGpu;
  apart.peers = 0;
  InventedNode node(0, 2, apart, 2002, kRow);
  settle(node, 1);
  const std::vector<size_t> downloads = node.machine.recent<Download>();
  const std::vector<size_t> uploads = node.machine.recent<Upload>();
  EXPECT_TRUE(node.machine.recent<PeerCopy>().empty());
  ASSERT_EQ(downloads.size(), 2U);
  ASSERT_EQ(uploads.size(), 2U);
  for (const int seam : {0, 1}) {
    EXPECT_EQ(commandOf<Upload>(node, uploads[seam]).from, node.rowsOf(kOld, {1001 - seam, 1002 - seam}));
    EXPECT_TRUE(node.machine.precedes(downloads[seam], uploads[seam]));
    EXPECT_TRUE(node.machine.mayOverlap(downloads[seam], uploads[1 - seam]));
  }
}

TEST(Planner, ALongShareRunsItsInteriorWhileItsSeamArrives) {
  DeviceTraits overlapping = kLargeGpu;
  overlapping.leastOverlappedBytes = 1000 * kRow;
  InventedNode node(0, 2, overlapping, 2002, kRow);
  settle(node, 1);
  const std::vector<size_t> kernels = node.machine.recent<KernelCall>();
  ASSERT_EQ(kernels.size(), 4U);
  const size_t seam = node.machine.recent<PeerCopy>().front();
  EXPECT_EQ(commandOf<KernelCall>(node, kernels[0]).indices, (Interval{1, 1000}));
  EXPECT_EQ(commandOf<KernelCall>(node, kernels[1]).indices, (Interval{1000, 1001}));
  EXPECT_TRUE(node.machine.mayOverlap(seam, kernels[0]));
  EXPECT_TRUE(node.machine.precedes(seam, kernels[1]));
  EXPECT_TRUE(node.machine.recentWaits().empty());
}

TEST(Planner, TheHostWaitsOnlyForWhatItReads) {
  InventedNode node(128, 1, kLargeGpu, 1002, kRow);
  const InventedMachine& machine = node.machine;
  settle(node, 1);
  EXPECT_TRUE(machine.recentWaits().empty());
  const size_t writer = machine.recent<KernelCall>().at(0);

  const Interval element = Interval{0, 8}.shift(kNew + (5 * kRow));
  ASSERT_TRUE(node.step(Index{3} << 40, kOld, splitAtRatio(Workload(1000), node.team, 1)));
  const size_t later = machine.recent<KernelCall>().at(1);
  node.machine.mark();
  node.residency.acquire(element, XMP_RT_READ);
  node.residency.acquire(node.rowsOf(kOld, {0, 1}), XMP_RT_READ);
  ASSERT_EQ(machine.recent<Download>().size(), 1U);
  EXPECT_EQ(commandOf<Download>(node, machine.recent<Download>().front()).to, element);
  EXPECT_TRUE(machine.precedes(writer, machine.recentWaits().at(0)));
  EXPECT_TRUE(machine.mayOverlap(later, machine.recentWaits().back()));

  settle(node, 1, true);
  const Index before = node.graph.waits();
  settle(node, 1, true);
  EXPECT_EQ(node.graph.waits() - before, 5);
  EXPECT_EQ(machine.nodes[machine.recentWaits().at(0)].kind, HostTask::Kind::Fold);
}

TEST(Planner, FourGpusHoldFourTimesTheData) {
  const DeviceTraits small{2030 * kRow, 2030 * kRow, kDevices, false, true};
  InventedNode node(0, 4, small, 4002, kRow);
  settle(node, 1);
  EXPECT_EQ(node.machine.recent<KernelCall>().size(), 4U);
  EXPECT_TRUE(node.machine.recent<Upload>().empty());
  EXPECT_TRUE(node.machine.recent<Download>().empty());
}

TEST(Planner, AShareThatDoesNotFitPassesThroughInWindowsBesideTheKernels) {
  // Its streams cannot share a buffer, and no buffer can hold an array.
  const DeviceTraits small{1000 * kRow, 250 * kRow};
  InventedNode node(0, 1, small, 3202, kRow);
  settle(node, 1);
  const InventedMachine& machine = node.machine;
  EXPECT_LE(machine.peakBytes.at(0), small.memoryBytes);
  EXPECT_TRUE(machine.recent<Free>().empty());
  const std::vector<size_t> kernels = machine.recent<KernelCall>();
  ASSERT_GE(kernels.size(), 16U);
  const auto isBeside = [&](const std::vector<size_t>& copies, size_t kernel) {
    return std::ranges::any_of(copies, [&](size_t copy) { return machine.mayOverlap(copy, kernel); });
  };
  Index next = 1;
  for (const size_t kernel : kernels) {
    const Interval indices = commandOf<KernelCall>(node, kernel).indices;
    EXPECT_EQ(indices.begin, std::exchange(next, indices.end));
    EXPECT_TRUE(kernel == kernels.back() || isBeside(machine.recent<Upload>(), kernel));
    EXPECT_TRUE(kernel == kernels.front() || isBeside(machine.recent<Download>(), kernel));
  }
  EXPECT_EQ(next, 3201);

  InventedNode tiny(0, 1, {2 * kRow, 2 * kRow}, 3202, kRow);
  EXPECT_FALSE(tiny.step(kNew, kOld, std::array{Interval{0, 3200}}));
}

/// One reflect of a real array, which a GPU has written, into its last row.
struct Reflect {
  Reflect(bool isReadByMpi, int peer) {
    node.machine.traits[0].isReadByMpi = isReadByMpi;
    const std::array shares{Interval{0, 8}};
    const auto [first, second] =
        std::array{addressesOf(arrays.data(), 0).begin, addressesOf(&arrays[640], 0).begin};
    node.step(second, first, shares);
    node.step(first, second, shares);
    sent = node.rowsOf(first, {1, 2});
    Exchange exchange(0, {{peer, patternOf(sent)}}, {{peer, patternOf(node.rowsOf(first, {9, 10}))}}, {});
    std::vector<char> room;
    node.machine.mark();
    exchange.start(node.residency, room);
    exchange.finish(node.residency);
    node.step(second, first, shares);
  }

  std::array<char, 1280> arrays{};
  InventedNode node{0, 1, kLargeGpu, 10, 64};
  const InventedMachine& machine = node.machine;
  Interval sent;
};

TEST(Planner, AHaloLeavesTheDeviceOnlyIfMpiNeedsThat) {
  const Reflect staged(false, 1);
  const size_t download = staged.machine.recent<Download>().at(0);
  EXPECT_EQ(commandOf<Download>(staged.node, download).to.size(), staged.sent.size());
  EXPECT_EQ(staged.machine.nodes[staged.machine.recentWaits().at(0)].kind, HostTask::Kind::Send);
  EXPECT_TRUE(staged.machine.precedes(download, staged.machine.recentWaits().at(0)));
  EXPECT_EQ(staged.machine.recent<Upload>().size(), 1U);

  const Reflect direct(true, 1);
  const Reflect periodic(false, 0);
  for (const Reflect* each : {&direct, &periodic}) {
    EXPECT_TRUE(each->machine.recent<Download>().empty());
    EXPECT_TRUE(each->machine.recent<Upload>().empty());
    EXPECT_EQ(each->machine.recent<BlockCopies>().size(), 2U);
  }
  EXPECT_TRUE(direct.machine.precedes(direct.machine.recent<BlockCopies>().at(0),
                                      direct.machine.recentWaits().at(0)));
  EXPECT_TRUE(periodic.machine.recentWaits().empty());
}

/// Random steps, host accesses and exchanges on a random machine, beside the same on plain memory.
void checkRandomProgram(Random& random) {
  constexpr Index kRows = 150, kRowBytes = 2048, kBytes = kRows * kRowBytes;
  const Index memory = random.between(40, 400) * kRowBytes;
  const DeviceTraits traits{
      memory, memory / random.between(1, 2), random.coin() ? kDevices : 0, false, random.coin(),
      false,  random.coin() ? 0 : XMP_RT_FAR};
  std::vector<char> planned(3 * kBytes);
  for (size_t at = 0; at < planned.size(); ++at) planned[at] = static_cast<char>(at * at / 7);
  std::vector<char> serial = planned;
  const Index base = addressesOf(planned.data(), 0).begin;
  InventedNode node(2, random.between(1, 3), traits, kRows, kRowBytes);
  node.computeForReal();
  std::vector<double> proportions(node.team.size(), 1);
  for (int step = 0; step < 12; ++step) {
    const Index to = random.between(0, 2) * kBytes;
    const Index from = (to + (random.between(1, 2) * kBytes)) % (3 * kBytes);
    if (random.coin())
      for (double& each : proportions) each = random.between(&each == &proportions.back() ? 1 : 0, 3);
    ASSERT_TRUE(node.step(base + to, base + from, Workload(kRows - 2).divide({0, kRows - 2}, proportions)));
    InventedNode::computeRows(&serial[to], &serial[from], kRowBytes, {1, kRows - 1});

    const Index at = random.between(0, (3 * kBytes) - 5000);
    const Interval bytes = Interval{0, random.between(1, 5000)}.shift(at);
    const bool writes = random.coin();
    node.residency.acquire(bytes.shift(base), writes ? XMP_RT_WRITE : XMP_RT_READ);
    ASSERT_EQ(std::memcmp(&planned[at], &serial[at], bytes.size()), 0);
    if (writes) serial[at] = ++planned[at];

    const auto column = [&](Index offset) { return Pattern{{offset, 16, kRows - 2, kRowBytes}}; };
    const Index source = to + kRowBytes + 16;
    Exchange exchange(0, {{0, column(base + source)}}, {{0, column(base + source + 1024)}}, {});
    std::vector<char> room;
    exchange.start(node.residency, room);
    exchange.finish(node.residency);
    for (Index row = 0; row < kRows - 2; ++row)
      std::memcpy(&serial[source + 1024 + (row * kRowBytes)], &serial[source + (row * kRowBytes)], 16);
  }
  node.residency.evictAll();
  EXPECT_TRUE(planned == serial);
  for (const auto& [device, bytes] : node.machine.peakBytes) EXPECT_LE(bytes, memory);
}

TEST(Planner, AnyOrderThatTheGraphAllowsGivesTheSerialResult) {
  Random random;
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    checkRandomProgram(random);
  }
}

}  // namespace
}  // namespace xmp
