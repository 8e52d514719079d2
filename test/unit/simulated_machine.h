#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <utility>

#include "balance/chunk_scheduler.h"
#include "layout/copies.h"

namespace xmp {

/// One loop on a node with invented speeds, which runs plans in simulated time. A call ends before the next
/// begins.
class SimulatedMachine {
 public:
  static constexpr double kThreadSpeed = 1e6;
  static constexpr double kSecondsPerByte = 1 / 25e9;
  static constexpr double kTransferSeconds = 10e-6;
  static constexpr double kTakeSeconds = 25e-9;  ///< For each busy worker.

  /// It has a row for each iteration.
  struct Array {
    Array(Index rows, Index bytes) : rowBytes(bytes), copies({0, rows}) {}
    Index rowBytes;
    Copies copies;
    SimulatedMachine* writer = nullptr;
  };
  struct Use {
    Array* array = nullptr;
    bool reads = false, writes = false;
    Index reach = 0;  ///< The rows that an iteration reads on each side of its own.
  };

  /// A device's speed is given over that of all the threads. The balancer is told none of them.
  SimulatedMachine(int threads, const std::vector<double>& devices, double threadSpeed = kThreadSpeed) {
    for (int thread = 0; thread < threads; ++thread) {
      team.push_back({-1, thread == 0 ? 0 : 2e-6});
      speeds.push_back(threadSpeed);
    }
    for (const double speed : devices) {
      team.push_back({static_cast<int>(team.size()) - threads, 20e-6, 4.0 * threads});
      speeds.push_back(speed * threads * threadSpeed);
    }
  }

  /// The seconds of one call, which the balancer then observes.
  double run(Balancer& balancer, const Workload& workload, bool isDynamic = false) {
    const double seconds = run(balancer.plan({workload, 0, grain, isDynamic, moveSeconds, shapeOf(workload)}),
                               workload, isDynamic);
    balancer.observe(observation_);
    return seconds;
  }

  double run(const Plan& plan, const Workload& workload, bool isDynamic = false) {
    observation_ = {std::vector<Observation::Part>(team.size()), 0, plan.isSettled};
    clocks_.assign(team.size(), 0);
    queues_.assign(team.size(), 0);
    arrivals_.clear();
    drawDeviceJitter();
    plan.isChunked ? runChunked(plan, workload, isDynamic) : runShares(plan.shares, workload);
    done = 0;
    offloaded = 0;
    for (size_t worker = 0; worker < team.size(); ++worker) {
      done += observation_.parts[worker].work / workload.total();
      offloaded += team[worker].isDevice() ? observation_.parts[worker].work / workload.total() : 0;
    }
    const double download = offloaded * workload.total() * downloadCost;
    observation_.download = download + std::exchange(downloaded_, 0);
    observation_.isDownloadForThreads = std::exchange(feedsThreads_, false);
    return std::ranges::max(clocks_) + download;
  }

  /// The seconds that host code waits to read a whole array.
  double readOnHost(Array& array) {
    std::ranges::fill(queues_, 0);
    return bringHome(array, {0, std::numeric_limits<Index>::max()}, 0, false);
  }

  /// The mean seconds at the best ratio of a sweep, each side being divided by its workers' true speeds. It
  /// leaves out the transfers of `uses`.
  double best(const Workload& workload) {
    double threads = 0;
    double devices = 0;
    for (size_t worker = 0; worker < team.size(); ++worker)
      (team[worker].isDevice() ? devices : threads) += trueSpeed(worker);
    std::vector<double> ratios{0, 1};
    for (int step = -10; step <= 10; ++step)
      ratios.push_back(devices / (devices + (threads * std::pow(1.03, step))));
    double least = INFINITY;
    for (const double ratio : ratios) {
      std::vector<double> fractions;
      for (size_t worker = 0; worker < team.size(); ++worker)
        fractions.push_back(trueSpeed(worker) *
                            (team[worker].isDevice() ? ratio / devices : (1 - ratio) / threads));
      const auto shares = workload.divide({0, workload.count()}, fractions);
      const int calls = noise > 0 ? 400 : 1;
      double total = 0;
      for (int call = 0; call < calls; ++call) {
        drawDeviceJitter();
        double longest = 0;
        Observation::Part ignored;
        for (size_t worker = 0; worker < team.size(); ++worker)
          longest = std::max(longest, work(worker, shares[worker], workload, ignored));
        total += longest + (ratio * workload.total() * downloadCost);
      }
      least = std::min(least, total / calls);
    }
    return least;
  }

  Team team;
  std::vector<double> speeds;
  double noise = 0;  ///< Each time is off by up to this part.
  /// A thread's noise is drawn for each chunk, and a device's for each call. So two policies meet the same.
  std::mt19937 threadNoise{2012}, deviceNoise{2013};
  double uploadCost = 0, downloadCost = 0;  ///< The seconds, in every call, for a unit of the devices' work.
  double moveSeconds = 0;
  std::function<double(Interval)> trueWork;  ///< Where the workload is wrong about it.
  std::vector<Use> uses;
  Index grain = 1;
  Index lanes = 1;         ///< A thread takes as long for part of this many iterations as for all.
  double packSeconds = 0;  ///< What any chunk costs a thread besides.
  double width = 1;        ///< The device threads of an iteration.
  double filling = 0;      ///< A device takes as long for fewer threads as for this many.

  double done = 0, offloaded = 0;  ///< Parts of the last call's work.
  int chunks = 0;

 private:
  struct Arrival {
    const Array* array = nullptr;
    Interval rows;
    double time = 0;
  };

  double trueSpeed(size_t worker) const {
    return 1 / ((1 / speeds[worker]) + (team[worker].isDevice() ? uploadCost : 0));
  }

  double drawJitter(std::mt19937& engine) const {
    return 1 + (noise * std::uniform_int_distribution(-1000, 1000)(engine) / 1000);
  }

  void drawDeviceJitter() {
    deviceJitter_.resize(team.back().device + 1);
    for (double& jitter : deviceJitter_) jitter = drawJitter(deviceNoise);
  }

  LoopShape shapeOf(const Workload& workload) const {
    const auto rowsOf = [&](const Use& use, Index iteration) {
      return use.array->copies.of(Interval{iteration, iteration + 1}.widen(use.reach, use.reach));
    };
    const auto isIn = [&](Memories memories, Index iteration) {
      return std::ranges::all_of(uses, [&](const Use& use) {
        return !use.reads || std::ranges::all_of(rowsOf(use, iteration), [&](const Copies::Stretch& stretch) {
          return (stretch.holders & memories) != 0;
        });
      });
    };
    const Index sample = LoopShape::sampleOf(workload.count());
    LoopShape shape{width};
    for (const Use& use : uses | std::views::filter(&Use::reads)) {
      shape.bytes += workload.count() * use.array->rowBytes;
      for (const auto& [rows, holders] : rowsOf(use, sample))
        shape.iterationBytes += rows.size() * use.array->rowBytes;
    }
    if (!isIn(kDevices, sample) && isIn(kDevices, workload.count() - 1))
      shape.uploadSeconds = static_cast<double>(shape.bytes) * kSecondsPerByte;
    shape.isOnDevices = isIn(kDevices, sample) && !isIn(kHost, sample);
    return shape;
  }

  /// A download waits for what its device has been given. Returns when the rows are home.
  double bringHome(Array& array, Interval rows, double now, bool isForThreads) {
    for (const auto& [stretch, holders] : array.copies.of(rows)) {
      if ((holders & kHost) != 0) continue;
      const double seconds =
          (2 * kTransferSeconds) + (static_cast<double>(stretch.size() * array.rowBytes) * kSecondsPerByte);
      double& queue = queues_[threadsOf(team) + std::countr_zero(holders) - 1];
      queue = std::max(queue, now) + seconds;
      arrivals_.push_back({&array, stretch, queue});
      array.copies.change(stretch, kDevices, kHost);
      array.writer->downloaded_ += seconds;
      array.writer->feedsThreads_ |= isForThreads;
      now = queue;
    }
    return now;
  }

  /// Queues the transfers that a chunk needs, and moves its worker's clock to their end.
  void fetch(size_t worker, Interval chunk) {
    const bool isDevice = team[worker].isDevice();
    double& clock = clocks_[worker];
    Index used = 0;
    Index sent = 0;
    double seconds = 0;
    for (const auto& [array, reads, writes, reach] : uses)
      for (const auto& [rows, holders] : array->copies.of(chunk.widen(reach, reach))) {
        used += rows.size() * array->rowBytes;
        if (!reads || (isDevice && (holders & memoryOf(team[worker].device)) != 0)) continue;
        bringHome(*array, rows, clock, !isDevice);
        for (const Arrival& arrival : arrivals_)
          if (arrival.array == array && arrival.rows.overlaps(rows)) clock = std::max(clock, arrival.time);
        if (!isDevice) continue;
        array->copies.change(rows, ~Memories{0}, memoryOf(team[worker].device));
        sent += rows.size() * array->rowBytes;
        seconds += kTransferSeconds + (static_cast<double>(rows.size() * array->rowBytes) * kSecondsPerByte);
      }
    if (!isDevice || chunk.empty()) return;
    (sent > used / 8 ? observation_.parts[worker].upload : observation_.parts[worker].delay) += seconds;
    clock = queues_[worker] = std::max(clock, queues_[worker]) + seconds;
  }

  void compute(size_t worker, Interval chunk, const Workload& workload) {
    if (chunk.empty()) return;
    double& queue = queues_[worker];
    clocks_[worker] = queue =
        std::max(clocks_[worker], queue) + work(worker, chunk, workload, observation_.parts[worker]);
    for (const Use& use : uses) {
      if (!use.writes) continue;
      use.array->copies.change(chunk, 0, team[worker].isDevice() ? memoryOf(team[worker].device) : kHost);
      use.array->writer = this;
    }
  }

  void runShares(const std::vector<Interval>& shares, const Workload& workload) {
    Interval onThreads;
    for (size_t worker = 0; worker < team.size(); ++worker)
      if (!team[worker].isDevice()) onThreads = onThreads.hull(shares[worker]);
    fetch(0, onThreads);
    for (size_t worker = 1; worker < team.size(); ++worker)
      if (team[worker].isDevice())
        fetch(worker, shares[worker]);
      else if (!shares[worker].empty())
        clocks_[worker] = clocks_[0];
    for (size_t worker = 0; worker < team.size(); ++worker) compute(worker, shares[worker], workload);
  }

  void runChunked(const Plan& plan, const Workload& workload, bool isDynamic) {
    ChunkScheduler scheduler(workload, team, plan, {1, grain, isDynamic && !workload.hasCosts()});
    std::vector<size_t> busy;
    for (size_t worker = 0; worker < team.size(); ++worker)
      if (!plan.shares[worker].empty()) busy.push_back(worker);
    const auto readyAt = [&](size_t worker) { return std::max(clocks_[worker], scheduler.delayOf(worker)); };
    for (double now = 0; !busy.empty();) {
      const size_t worker = *std::ranges::min_element(busy, {}, readyAt);
      now = std::max(now, readyAt(worker));
      const Interval chunk = scheduler.take(worker, now, observation_.parts[worker].seconds);
      if (!scheduler.needsThreads()) std::erase_if(busy, [&](size_t each) { return !team[each].isDevice(); });
      // One worker takes at a time, and looks at all the others.
      now += kTakeSeconds * static_cast<double>(busy.size());
      if (chunk.empty()) {
        std::erase(busy, worker);
        continue;
      }
      clocks_[worker] = now;
      fetch(worker, chunk);
      compute(worker, chunk, workload);
      ++chunks;
    }
    for (const Interval left : scheduler.leftovers()) {
      clocks_[0] = std::ranges::max(clocks_);
      fetch(0, left);
      compute(0, left, workload);
    }
  }

  double work(size_t worker, Interval chunk, const Workload& workload, Observation::Part& part) {
    if (chunk.empty()) return 0;
    const bool isDevice = team[worker].isDevice();
    const double jitter = isDevice ? deviceJitter_[team[worker].device] : drawJitter(threadNoise);
    const auto size = static_cast<double>(chunk.size());
    const double padded = isDevice ? std::max(size, filling / width)
                                   : static_cast<double>(ceilDiv(chunk.size(), lanes) * lanes);
    const double work = (trueWork ? trueWork(chunk) : workload.of(chunk)) * padded / size;
    const double seconds = jitter * ((work / speeds[worker]) + (isDevice ? 0 : packSeconds));
    const double upload = isDevice ? workload.of(chunk) * uploadCost : 0;
    part.work += workload.of(chunk);
    part.seconds += seconds;
    part.upload += upload;
    return team[worker].latency + seconds + upload;
  }

  Observation observation_;
  std::vector<double> clocks_;  ///< By worker: when it has finished its last chunk.
  std::vector<double> queues_;  ///< The same, with the downloads that wait behind that chunk.
  std::vector<double> deviceJitter_;
  std::vector<Arrival> arrivals_;
  double downloaded_ = 0;
  bool feedsThreads_ = false;
};

}  // namespace xmp
