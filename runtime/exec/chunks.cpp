#include "exec/chunks.h"

#include "base/clock.h"

namespace xmp {
namespace {

/// Plans each worker's next chunk on that worker's own thread, so that no thread waits to feed another.
///
/// The mutex guards the scheduler, the execution and the residency, and nobody waits while holding it.
/// A device's thread may keep this alive after the call, and then finds it closed.
class ChunkFeeder : public std::enable_shared_from_this<ChunkFeeder> {
 public:
  ChunkFeeder(Execution& execution, const Plan& plan, ChunkScheduler::Options options)
      : execution_(execution),
        residency_(execution.workers.memory.residency),
        scheduler_(execution.workload, execution.team, plan, options),
        cpuShares_(execution.threads),
        unfinished_(execution.team.size()) {}

  std::vector<Interval> run(const Plan& plan) {
    std::unique_lock lock(mutex_);
    size_t threads = 0;
    bool isShared = false;
    execution_.afterKernel = [self = shared_from_this()](size_t worker, Index iterations) {
      self->noteKernel(worker, iterations);
    };
    needsFootprints_ = residency_.isDeviceResident();
    for (size_t worker = 0; worker < plan.shares.size(); ++worker) {
      if (plan.shares[worker].empty()) continue;
      if (worker < execution_.threads) {
        threads = worker + 1;
        continue;
      }
      needsFootprints_ = isShared = true;
      if (scheduler_.delayOf(worker) > 0) {
        execution_.workers.devices[deviceOf(worker)].post(
            [self = shared_from_this(), worker] { self->joinLater(worker); });
      } else {
        feed(worker);
      }
    }
    if (threads > 0)
      changed_.wait_for(lock, delayOf(0), [this] { return busyDevices_ == 0 || scheduler_.delayOf(0) == 0; });
    const bool needsThreads = scheduler_.needsThreads();
    lock.unlock();
    if (needsThreads)
      residency_.graph.machine.run({HostTask::Kind::Share, {}, isShared ? &execution_.site : nullptr}, [&] {
        execution_.workers.cpus->run(static_cast<int>(threads), [this](int worker) { compute(worker); });
      });
    lock.lock();
    changed_.wait(lock, [this] { return busyDevices_ == 0; });
    isClosed_ = true;
    execution_.afterKernel = nullptr;
    changed_.notify_all();
    return scheduler_.leftovers();
  }

 private:
  size_t deviceOf(size_t worker) const { return execution_.team[worker].device; }

  std::chrono::duration<double> delayOf(size_t worker) const {
    return std::chrono::duration<double>(scheduler_.delayOf(worker));
  }

  void joinLater(size_t worker) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_until(lock, began_ + delayOf(worker), [this] { return isClosed_; })) feed(worker);
  }

  void feed(size_t worker) {
    const Share share =
        execution_.footprints.shareOf({scheduler_.take(worker, now(), execution_.computeSeconds(worker))});
    if (share.tile.iterations.empty()) return;
    if (std::ranges::any_of(cpuShares_,
                            [&](const Share& cpu) { return writesMeet(cpu.footprint, share.footprint); }))
      return scheduler_.giveBack(worker);
    execution_.planner.addChunk(deviceOf(worker), share);
    unfinished_[worker] = share.tile.iterations.size();
    ++busyDevices_;
  }

  void noteKernel(size_t worker, Index iterations) {
    const std::scoped_lock lock(mutex_);
    unfinished_[worker] -= iterations;
    if (unfinished_[worker] > 0) return;
    feed(worker);
    --busyDevices_;
    changed_.notify_all();
  }

  void compute(size_t worker) {
    Share& share = cpuShares_[worker];
    std::vector<TaskAccess> accesses;
    for (std::unique_lock lock(mutex_);;) {
      const Tile tile{scheduler_.take(worker, now(), execution_.computeSeconds(worker))};
      share = needsFootprints_ ? execution_.footprints.shareOf(tile) : Share{tile};
      if (tile.iterations.empty()) return;
      execution_.noteFetchHome(share.footprint);
      const HostTask task = execution_.planner.planChunk(share, accesses);
      lock.unlock();
      residency_.graph.machine.run(task, [&] {
        if (residency_.protection.isAnyLowered()) {
          const std::scoped_lock opening(mutex_);
          residency_.open(share.footprint);
        }
        execution_.computeTile(worker, tile);
      });
      lock.lock();
      // Independent iterations can share a row, as in a red-black sweep, and a device may have copied it
      // meanwhile.
      residency_.markWritten(kHost, share.footprint);
      execution_.combineFrom(worker);
    }
  }

  Execution& execution_;
  Residency& residency_;
  std::mutex mutex_;
  std::condition_variable changed_;
  ChunkScheduler scheduler_;
  std::vector<Share> cpuShares_;   ///< What each CPU worker is running.
  std::vector<Index> unfinished_;  ///< The iterations of each device's chunk.
  bool needsFootprints_ = false;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  int busyDevices_ = 0;
  bool isClosed_ = false;
};

}  // namespace

std::vector<Interval> runInChunks(Execution& execution, const Plan& plan, ChunkScheduler::Options options) {
  return std::make_shared<ChunkFeeder>(execution, plan, options)->run(plan);
}

}  // namespace xmp
