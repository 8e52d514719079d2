#pragma once

#include "backend/cpu_pool.h"
#include "backend/executor.h"
#include "balance/test_budget.h"
#include "base/settings.h"
#include "exec/blame.h"
#include "exec/call_log.h"
#include "exec/chain.h"
#include "exec/history.h"
#include "exec/short_loops.h"
#include "memory/coherence.h"

namespace xmp {

/// A node's CPU workers and devices, and what they keep from loop to loop. Never destroyed.
class Workers {
 public:
  explicit Workers(const Settings& chosen) : settings(chosen) {}

  /// Starts the CPU workers, unless that is done, and the devices if they are likely to be of use. In a
  /// library's constructor, the devices must wait for a later call.
  Workers& started();
  /// The same, and finds the devices in any case. If they are `needed`, it starts them too.
  Workers& withDevices(bool needed);
  /// CPU workers for the runtime's own work, without starting devices.
  CpuPool& cpusAlone();
  /// Whether a launch may use devices. It starts them, if their time has come.
  bool offersDevices(const xmp_rt_site& site, const xmp_rt_launch& request);
  /// Whether the devices could only take cores from the CPU workers.
  bool areDevicesInTheWay() const;
  /// Builds a kernel for the devices that have started.
  void prepare(const xmp_rt_kernel& kernel);
  /// The devices' fraction of a launch. Absent if the balancer decides.
  std::optional<double> fixedRatio(const xmp_rt_launch& request) const;

  /// Runs an affine kernel, as xmp::launch() does. One that `mayWait` may be left until its data is acquired.
  void launch(const xmp_rt_site& site, xmp_rt_launch request, bool mayWait);

  /// `team` holds the memories whose workers may run the loop.
  LoopState& stateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations, Memories team);
  /// That with all workers. Null if there is none yet.
  LoopState* sharedStateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations);

  /// The most that the CPU workers, or one device, may hold of tasks that wait.
  Index queueBytes() const { return queueBytes_; }

  /// Waits for the loops and the reflects that are under way.
  void wait();
  void waitForLoops();
  /// Does some work on memory for host code, on any thread, and charges what it moves to the callers.
  void forHostCode(const Callers& callers, const std::function<void()>& work);
  /// The calling thread's, if a report is wanted.
  Callers callers() const;
  /// A GPU's driver, and each file's kernels, shut down in exit handlers of their own. Call this after they
  /// have registered those. Just before these run, all data comes home, and from then on loops use no device.
  void leaveGpusAtExit();
  /// Devices that have not started by now never will.
  void beginExit() { hasLeftDevices_ |= !executor.hasStarted(); }
  /// As ExitGate::close(). After an interruption the devices stop where they are, and their data is lost.
  bool settleForExit();
  /// After that, if it succeeded. An `isOrderly` run leaves its verdict on the devices for the next.
  void finish(bool isOrderly);
  /// A child of `fork` has no device and no thread but its own, so its data must be home first.
  void beforeFork(bool isMainThread);
  void inParentOfFork() { memory.gate.unlock(); }
  void inChildOfFork();
  bool hasLeftDevices() const { return hasLeftDevices_; }
  bool hasLostData() const { return hasLostData_; }
  /// Updates xmp_rt_device_resident.
  void noteResidency() const;

  const Settings& settings;
  HostShare host;                     ///< Set before the workers start.
  std::optional<double> chosenRatio;  ///< By `reset_weight`.
  Executor executor;
  const AcceleratorView& devices = executor.devices;
  std::optional<CpuPool> cpus;
  std::vector<std::max_align_t> cpuPartials;
  std::vector<std::vector<char>> updateRooms;  ///< For Updates, by worker.
  Coherence memory{executor};
  CallLog calls{devices, memory.graph, trial_};
  Chain chain{*this};
  ShortLoops shortLoops{*this};
  std::map<const xmp_rt_site*, TestBudget> testBudgets;
  Blame blame;
  std::function<void()> onDevicesStarted = [] {};
  bool isReported = false;  ///< Some node has been asked for a report.

 private:
  void startCpus();
  void findDevices();
  void startDevices();
  void pinThreads();
  void describe() const;
  /// False while the loader's lock keeps the devices from building a kernel.
  bool mayBuild(const xmp_rt_kernel& kernel) const;
  void leaveDevices();

  std::optional<CpuPool> earlyCpus_;
  DeviceTrial trial_;
  std::optional<History> history_;
  bool hasFoundDevices_ = false;
  bool hasLeftDevices_ = false;
  std::atomic<bool> hasLostData_ = false;
  bool wereDevicesDemanded_ = false;
  int spareThreads_ = 0;
  Index queueBytes_ = 0;
  std::map<std::tuple<const xmp_rt_site*, const xmp_rt_kernel*, int, Memories>, LoopState> loops_;
};

}  // namespace xmp
