// A node that exists only on paper. It records the graph that the planner gives it, for tests to query.
#pragma once

#include <cstring>

#include "base/reduction.h"
#include "memory/exchange.h"
#include "plan/launch_planner.h"
#include "random.h"

namespace xmp {

class InventedMachine final : public Machine {
 public:
  /// A task of either kind.
  struct Node {
    std::optional<Task> task;  ///< Absent: the host's.
    HostTask::Kind kind = HostTask::Kind::Wait;
    Event event{};
    std::vector<size_t> after{};  ///< With the task before it in its stream, and the host's last.
    bool waits = false;           ///< It is the host's, and follows a device's.
    std::vector<char> snapshot{};
    bool isDone = false;

    template <class Command>
    const Command* as() const {
      return task ? std::get_if<Command>(&task->command) : nullptr;
    }
  };

  uintptr_t allocate(size_t device, Index bytes) override {
    buffers_.emplace_back(runKernel ? bytes : 0, '?');
    peakBytes[device] = std::max(peakBytes[device], usedBytes[device] += bytes);
    return buffers_.size();
  }

  bool copiesRecords(size_t /*device*/) override { return hasRecordKernel; }

  Event submit(Task task) override {
    Event event{static_cast<int>(task.device), task.stream};
    std::vector<size_t>& stream = streams_[event.streamIndex()];
    event.number = std::ssize(stream) + 1;
    Node node{{}, {}, event, nodesOf(task.after)};
    if (!stream.empty()) node.after.push_back(stream.back());
    if (const auto* upload = std::get_if<Upload>(&task.command);
        upload != nullptr && upload->isSnapshot && runKernel)
      node.snapshot.assign(pointerTo(upload->from.begin), pointerTo(upload->from.end));
    node.task = std::move(task);
    stream.push_back(nodes.size());
    nodes.push_back(std::move(node));
    return event;
  }

  void run(const HostTask& task, const std::function<void()>& work) override {
    Node node{std::nullopt, task.kind, {}, nodesOf(task.after), !task.after.empty()};
    // Tasks run in any order that the graph allows, and some run before anything needs them.
    while (!std::ranges::all_of(node.after, [this](size_t each) { return nodes[each].isDone; })) runAny();
    if (runKernel && random_.coin()) runAny();
    node.isDone = true;
    lastOnHost_ = nodes.size();
    nodes.push_back(std::move(node));
    work();
  }

  bool isDone(Event event) const override { return runKernel && nodes[nodeOf(event)].isDone; }

  std::unique_ptr<Messenger> makeMessenger() override {
    struct Silent final : Messenger {
      void receive(int /*peer*/, std::span<char> /*bytes*/) override {}
      void send(int /*peer*/, std::span<const char> /*bytes*/) override {}
      bool haveArrived() override { return true; }
      void wait() override {}
    };
    return std::make_unique<Silent>();
  }

  bool precedes(size_t first, size_t second) const {
    std::vector<bool> follows(second + 1);
    for (size_t node = first + 1; node <= second; ++node)
      follows[node] =
          std::ranges::any_of(nodes[node].after, [&](size_t each) { return each == first || follows[each]; });
    return follows[second];
  }
  bool mayOverlap(size_t first, size_t second) const {
    return !precedes(first, second) && !precedes(second, first);
  }

  /// The numbers of the nodes, since the last mark(), with one kind of command.
  template <class Command>
  std::vector<size_t> recent() const {
    return recentWhere([](const Node& node) { return node.as<Command>() != nullptr; });
  }
  std::vector<size_t> recentWaits() const { return recentWhere(&Node::waits); }
  void mark() { mark_ = nodes.size(); }

  char* at(DeviceAddress address) {
    return pointerTo(addressesOf(buffers_.at(address.buffer - 1).data(), 0).begin + address.offset);
  }

  std::deque<Node> nodes;
  bool hasRecordKernel = true;
  std::map<size_t, Index> usedBytes, peakBytes;  ///< By device.
  /// If set, the tasks really move bytes, and the host's addresses must be real.
  std::function<void(const KernelCall&)> runKernel;

 private:
  std::vector<size_t> recentWhere(const std::function<bool(const Node&)>& holds) const {
    std::vector<size_t> found;
    for (size_t node = mark_; node < nodes.size(); ++node)
      if (holds(nodes[node])) found.push_back(node);
    return found;
  }

  size_t nodeOf(Event event) const { return streams_.at(event.streamIndex())[event.number - 1]; }
  std::vector<size_t> nodesOf(const Events& events) const {
    std::vector<size_t> found;
    for (const Event event : events) found.push_back(nodeOf(event));
    if (lastOnHost_) found.push_back(*lastOnHost_);
    return found;
  }

  void runAny() {
    while (firstPending_ < nodes.size() && nodes[firstPending_].isDone) ++firstPending_;
    std::vector<Node*> ready;
    for (Node& node : nodes | std::views::drop(firstPending_))
      if (!node.isDone && std::ranges::all_of(node.after, [this](size_t each) { return nodes[each].isDone; }))
        ready.push_back(&node);
    if (ready.empty()) return;
    Node& node = *ready[random_.between(0, static_cast<int>(ready.size()) - 1)];
    node.isDone = true;
    if (const auto* free = node.as<Free>()) {
      usedBytes[node.event.device] -= free->bytes;
      std::ranges::fill(buffers_[free->buffer - 1], '?');
    }
    if (runKernel) carryOut(node);
  }

  void copyRecords(const RecordCopy& copy) {
    for (Index place = 0; place < copy.count; ++place) {
      const Index slot = copy.list.buffer != 0 ? reinterpret_cast<const int*>(at(copy.list))[place] : place;
      char* const record = at(copy.records + (slot * copy.recordBytes));
      char* const packed = at(copy.packed + (place * copy.recordBytes));
      if (const std::optional<Folding> folding = copy.folding) {
        combineChanged(
            reductionOf(record, copy.recordBytes / sizeOf(folding->type), folding->type, folding->op),
            packed);
      } else {
        std::memcpy(copy.packs ? packed : record, copy.packs ? record : packed, copy.recordBytes);
      }
    }
  }

  void carryOut(const Node& node) {
    if (const auto* call = node.as<KernelCall>()) runKernel(*call);
    if (const auto* upload = node.as<Upload>())
      std::memcpy(at(upload->to), upload->isSnapshot ? node.snapshot.data() : pointerTo(upload->from.begin),
                  upload->from.size());
    if (const auto* download = node.as<Download>())
      std::memcpy(pointerTo(download->to.begin), at(download->from), download->to.size());
    if (const auto* copy = node.as<PeerCopy>()) std::memcpy(at(copy->to), at(copy->from), copy->bytes);
    if (const auto* copy = node.as<RecordCopy>()) copyRecords(*copy);
    const auto* copies = node.as<BlockCopies>();
    for (auto [from, to, source, target] : copies != nullptr ? *copies : BlockCopies()) {
      std::vector<char> bytes(source.bytes());
      source.begin = addressesOf(at({from, source.begin}), 0).begin;
      target.begin = addressesOf(at({to, target.begin}), 0).begin;
      pack({source}, bytes.data());
      unpack({target}, bytes.data());
    }
  }

  std::map<size_t, std::vector<size_t>> streams_;
  std::deque<std::vector<char>> buffers_;
  std::optional<size_t> lastOnHost_;
  size_t mark_ = 0, firstPending_ = 0;
  Random random_;
};

/// An invented machine with the planner's state, and one loop to run on it: each row of one array is computed
/// from the three nearest rows of another.
class InventedNode final : LaunchPlanner::Client {
 public:
  InventedNode(int threads, int gpus, DeviceTraits traits, Index rowCount, Index bytesOfRow)
      : rows(rowCount), rowBytes(bytesOfRow), team(threads) {
    machine.traits.assign(gpus, traits);
    for (int gpu = 0; gpu < gpus; ++gpu) team.push_back({gpu});
  }

  static void computeRows(char* to, const char* from, Index rowBytes, Interval rows) {
    for (Index at = rows.begin * rowBytes; at < rows.end * rowBytes; ++at)
      to[at] = static_cast<char>(from[at - rowBytes] + (3 * from[at]) + (5 * from[at + rowBytes]));
  }
  /// From now on the arrays must be real, and the loop computes.
  void computeForReal() {
    machine.runKernel = [this](const KernelCall& call) {
      computeRows(machine.at(call.pointers[0]), machine.at(call.pointers[1]), rowBytes, call.indices);
    };
  }

  /// Runs all rows but the first and the last, in shares by worker. False if a device has no room.
  bool step(Index to, Index from, std::span<const Interval> shares, bool reduces = false) {
    xmp_rt_kernel kernel{};
    kernel.values = 1;
    kernel.value_bytes = &kValueBytes;
    kernel.arrays = kernel.touches = 2;
    kernel.reductions = reduces ? 1 : 0;
    kernel.footprint = footprint;
    kernel.group_threads = 256;
    const void* const value = &rowBytes;
    arrays_ = {
        {{pointerTo(to), rows * rowBytes, &label_, 0}, {pointerTo(from), rows * rowBytes, &label_, 0}}};
    double sum = 0;
    const xmp_rt_reduction reduction = reductionOf(&sum, 1, XMP_RT_F64, XMP_RT_SUM);
    const xmp_rt_launch request{&kernel,       1, rows - 2, 1, &value, arrays_.data(),
                                &reduction,    0, nullptr,  0, 0,      1,
                                XMP_RT_STATIC, 1, nullptr};
    const FootprintAnalysis footprints(residency, request);
    const Tile all{{0, rows - 2}};
    residency.cover(footprints.objectsOf(footprints.shareOf(all).footprint));
    LaunchPlanner planner(residency, footprints, label_.site, request, *this);
    const Division division(footprints, residency.isDeviceResident(), team, shares, all);
    for (const auto& [device, share] : division.devices)
      if (!planner.place(device, share, LaunchPlanner::Holding::Share, 1024)) return false;
    planner.add(division);
    planner.fold();
    graph.releaseHost();
    return true;
  }

  Interval rowsOf(Index array, Interval numbers) const {
    return Interval{numbers.begin * rowBytes, numbers.end * rowBytes}.shift(array);
  }

  const Index rows, rowBytes;
  Team team;
  InventedMachine machine;
  TaskGraph graph{machine};
  TrafficByArray traffic;
  Residency residency{graph, traffic};

 private:
  static constexpr int kValueBytes = sizeof(Index);

  static void footprint(void* const* arguments, xmp_rt_footprint* found) {
    const Index rowBytes = *static_cast<Index*>(arguments[0]);
    // The indices follow the partial result, which is a pointer to null here, if there is one.
    void* const* indices = arguments + (*static_cast<Index*>(arguments[3]) == 0 ? 4 : 3);
    const Index first = *static_cast<Index*>(indices[0]);
    const Index end = *static_cast<Index*>(indices[1]);
    found->touches[0] = {0, XMP_RT_WRITE, first * rowBytes, end * rowBytes, 1, 0, 0, {}};
    found->touches[1] = {1, XMP_RT_READ, (first - 1) * rowBytes, (end + 1) * rowBytes, 1, 0, 0, {}};
    found->count = 2;
  }

  void compute(std::span<const Tile> tiles, Interval iterations) override {
    const auto dataOf = [this](int array) { return pointerTo(addressesOf(arrays_[array].data, 0).begin); };
    for (const Tile& tile : tiles)
      if (machine.runKernel)
        computeRows(dataOf(0), dataOf(1), rowBytes, tile.iterations.intersect(iterations).shift(1));
  }
  void amend(Task& /*kernel*/, const Share& /*share*/) override {}

  xmp_rt_label label_{"array", {"invented.c", 1}};
  std::array<xmp_rt_memory, 2> arrays_{};
};

}  // namespace xmp
