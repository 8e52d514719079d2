#pragma once

#include "core/exit_gate.h"
#include "core/settings.h"
#include "device/cpu_pool.h"
#include "device/fusion.h"
#include "device/ledger.h"
#include "device/shadows.h"

namespace xmp {

/// A node's CPU workers and devices, and what they keep from loop to loop. Never destroyed.
class Workers {
 public:
  explicit Workers(const Settings& chosen) : settings(chosen) {}

  /// Finds the devices and starts the threads, unless that is done. Until then there are none.
  /// In a library's constructor, the devices must wait for a later call.
  void start(const HostShare& host);
  /// `team` holds the memories whose workers may run the loop.
  LoopState& stateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations, Memories team);

  /// The most that the CPU workers, or one device, may hold of tasks that wait.
  Index queueBytes() const { return queueBytes_; }

  /// Waits until host code may use the bytes in this way.
  void useOnHost(Interval bytes, xmp_rt_use use);
  /// Waits for the loops and the reflects that are under way.
  void wait();
  /// A GPU's driver, and each file's kernels, shut down in exit handlers of their own. Call this after they
  /// have registered those. Just before these run, all data comes home, and from then on loops use no device.
  void leaveGpusAtExit();
  /// As ExitGate::close(). After an interruption the devices stop where they are, and their data is lost.
  bool settleForExit();
  /// A child of `fork` has no device and no thread but its own, so its data must be home first.
  void beforeFork();
  void inChildOfFork();
  bool hasLeftDevices() const { return hasLeftDevices_; }
  /// False once they are left, and while the loader's lock keeps them from building the kernel.
  bool mayUseDevices(const xmp_rt_kernel& kernel) const;
  /// Updates xmp_rt_abroad.
  void noteAbroad() const;

  const Settings& settings;
  ExitGate gate;                      ///< Around launches, and waits for devices.
  std::optional<double> chosenRatio;  ///< By `reset_weight`.
  std::deque<Accelerator> devices;
  std::optional<CpuPool> cpus;
  std::vector<std::max_align_t> cpuPartials;
  std::vector<std::vector<char>> updateRooms;     ///< For Updates, by worker.
  std::multimap<const void*, Interval> arriving;  ///< What the program's own MPI requests are receiving.
  std::vector<Interval> reachedByOthers;  ///< Coarrays, into which other nodes may put while a loop runs.
  TrafficByArray traffic;
  Residency residency{devices, traffic};
  Shadows shadows{residency};
  Ledger ledger{devices};
  Fusion fusion{*this};

 private:
  void startCpus(const HostShare& host);
  void startDevices(const HostShare& host);
  void leaveDevices();

  bool hasStartedDevices_ = false;
  bool hasLeftDevices_ = false;
  int spareThreads_ = 0;
  Index queueBytes_ = 0;
  std::map<std::tuple<const xmp_rt_site*, const xmp_rt_kernel*, int, Memories>, LoopState> loops_;
};

}  // namespace xmp
