#pragma once

#include <deque>
#include <memory>

#include "backend/accelerator.h"
#include "balance/balancer.h"
#include "balance/device_trial.h"
#include "memory/storage.h"

namespace xmp {

/// Calls whose counts of iterations are of one class share a LoopState.
inline int sizeClassOf(Index iterations) {
  return static_cast<int>(std::bit_width(static_cast<unsigned long>(iterations)));
}

/// What is kept of a loop between its calls with one team and about one size.
struct LoopState : DownloadCosts {
  explicit LoopState(Team team) : balancer(std::move(team)) {}

  Balancer balancer;
  bool isNew = true;
  LoopShape shape;
  DeviceGain gain;
  Index movingBytes = 0;    ///< What would have to move if all of the loop changed memory.
  Index unfitBytes = 0;     ///< The size of its arrays when they last did not fit on the devices.
  Index stackCapacity = 0;  ///< The tasks that a device's stack has turned out to need room for.
};

/// One call of a loop. Each worker writes its own entries, until `events` are done.
struct Call {
  const xmp_rt_site* site = nullptr;
  LoopState* state = nullptr;
  bool isAdaptive = false;
  double started = 0;
  Observation observation{};
  std::vector<Index> iterations{};  ///< By worker, as is the next.
  std::vector<double> finished{};
  Events events{};
  const char* stealing = nullptr;  ///< As in LoopTotals, as are the next.
  std::map<WorkerName, WorkerTotals> workers{};
};

/// Keeps the calls that devices are still running, and gives those that have ended to the report and the
/// balancers.
class CallLog {
 public:
  /// Of the last call to have ended.
  struct Last {
    double cpuSeconds = 0, deviceSeconds = 0, deviceRatio = 0;
    double threadsSeconds = 0;  ///< The sum over the CPU workers.
  };

  CallLog(const AcceleratorView& devices, TaskGraph& graph, DeviceTrial& trial)
      : devices_(devices), graph_(graph), trial_(trial) {}

  /// Waits for the older calls if the host is far ahead of the devices.
  void add(std::shared_ptr<Call> call);
  /// One that has run as host code.
  void addHostCall(const xmp_rt_site& site, LoopTotals totals, double started);
  /// One that the CPU workers have run with no Call. `totals` are those that totalsOf() has given.
  void addOnCpus(LoopTotals& totals, Index iterations, double seconds) {
    last_ = {seconds};
    ++totals.calls;
    totals.cpu += iterations;
    totals.seconds += seconds;
    trial_.addCall(seconds);
  }
  LoopTotals& totalsOf(const xmp_rt_site& site) { return totals_[&site]; }
  /// Waits until no more than one call of this loop is running, so that its balancer keeps up.
  void catchUp(const LoopState& state);
  void waitForAll();
  bool isIdle() const { return running_.empty(); }

  const Last& last() const { return last_; }
  const std::map<const xmp_rt_site*, LoopTotals>& totals() const { return totals_; }

 private:
  /// Closes calls until `left` are running, and then any that have ended.
  void close(size_t left);
  void record(Call& call);

  const AcceleratorView& devices_;
  TaskGraph& graph_;
  DeviceTrial& trial_;
  std::deque<std::shared_ptr<Call>> running_;
  std::map<const xmp_rt_site*, LoopTotals> totals_;
  Last last_;
  double lastEnd_ = 0;
};

}  // namespace xmp
