#include "exec/dynamic_executor.h"

#include "base/clock.h"

namespace xmp {
namespace {

/// The mutex guards the scheduler, the execution and the residency, and nobody waits while holding it.
/// A device's thread may keep this alive after the call, and then finds it closed.
class DynamicExecutor : public std::enable_shared_from_this<DynamicExecutor> {
 public:
  DynamicExecutor(Execution& execution, const Plan& plan, ChunkScheduler::Options options)
      : execution_(execution),
        residency_(execution.workers.memory.residency),
        scheduler_(execution.workload, execution.team, plan, options),
        cpuShares_(execution.threads) {}

  std::vector<Interval> run(const Plan& plan) {
    std::unique_lock lock(mutex_);
    size_t threads = 0;
    needsFootprints_ = residency_.isDeviceResident();
    for (size_t worker = 0; worker < plan.shares.size(); ++worker) {
      if (plan.shares[worker].empty()) continue;
      if (worker < execution_.threads) {
        threads = worker + 1;
        continue;
      }
      needsFootprints_ = true;
      if (scheduler_.delayOf(worker) > 0) {
        queueOf(worker).push([self = shared_from_this(), worker] { self->joinLater(worker); });
      } else {
        feed(worker);
      }
    }
    if (threads > 0)
      changed_.wait_for(lock, delayOf(0), [this] { return busyDevices_ == 0 || scheduler_.delayOf(0) == 0; });
    const bool needsThreads = scheduler_.needsThreads();
    lock.unlock();
    if (needsThreads)
      execution_.workers.cpus->run(static_cast<int>(threads), [this](int worker) { compute(worker); });
    lock.lock();
    changed_.wait(lock, [this] { return busyDevices_ == 0; });
    isClosed_ = true;
    changed_.notify_all();
    return scheduler_.leftovers();
  }

 private:
  Queue& queueOf(size_t worker) const {
    return execution_.workers.devices[execution_.team[worker].device].queue();
  }

  std::chrono::duration<double> delayOf(size_t worker) const {
    return std::chrono::duration<double>(scheduler_.delayOf(worker));
  }

  void joinLater(size_t worker) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, delayOf(worker), [this] { return isClosed_; })) feed(worker);
  }

  /// Queues a device's next chunk, and behind it the command to take another.
  void feed(size_t worker) {
    const Share share =
        execution_.footprints.shareOf({scheduler_.take(worker, now(), execution_.computeSeconds(worker))});
    if (share.tile.iterations.empty()) return;
    if (std::ranges::any_of(cpuShares_,
                            [&](const Share& cpu) { return writesMeet(cpu.footprint, share.footprint); }))
      return scheduler_.giveBack(worker);
    execution_.fetch(worker, share);
    execution_.submit(worker, share);
    ++busyDevices_;
    queueOf(worker).push([self = shared_from_this(), worker] {
      const std::scoped_lock lock(self->mutex_);
      self->feed(worker);
      --self->busyDevices_;
      self->changed_.notify_all();
    });
  }

  void compute(size_t worker) {
    Share& share = cpuShares_[worker];
    for (std::unique_lock lock(mutex_);;) {
      const Tile tile{scheduler_.take(worker, now(), execution_.computeSeconds(worker))};
      share = needsFootprints_ ? execution_.footprints.shareOf(tile) : Share{tile};
      if (tile.iterations.empty()) return;
      const Events downloads = execution_.fetchHome(share);
      residency_.markWritten(kHost, share.footprint);
      lock.unlock();
      waitFor(downloads);
      execution_.compute(worker, tile);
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
  std::vector<Share> cpuShares_;  ///< What each CPU worker is running.
  bool needsFootprints_ = false;
  int busyDevices_ = 0;
  bool isClosed_ = false;
};

}  // namespace

std::vector<Interval> runInChunks(Execution& execution, const Plan& plan, ChunkScheduler::Options options) {
  return std::make_shared<DynamicExecutor>(execution, plan, options)->run(plan);
}

}  // namespace xmp
