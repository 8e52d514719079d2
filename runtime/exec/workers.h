#pragma once

#include "backend/cpu_pool.h"
#include "base/settings.h"
#include "exec/call_log.h"
#include "exec/fusion.h"
#include "memory/coherence.h"

namespace xmp {

/// A node's CPU workers and devices, and what they keep from loop to loop. Never destroyed.
class Workers {
 public:
  explicit Workers(const Settings& chosen) : settings(chosen) {}

  /// Finds the devices and starts the threads, unless that is done. Until then there are none.
  /// In a library's constructor, the devices must wait for a later call.
  Workers& started();
  /// CPU workers for the runtime's own work, without starting devices.
  CpuPool& cpusAlone();
  /// `team` holds the memories whose workers may run the loop.
  LoopState& stateOf(const xmp_rt_site& site, const xmp_rt_kernel& kernel, Index iterations, Memories team);

  /// The most that the CPU workers, or one device, may hold of tasks that wait.
  Index queueBytes() const { return queueBytes_; }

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
  /// Updates xmp_rt_device_resident.
  void noteResidency() const;

  const Settings& settings;
  HostShare host;                     ///< Set before the workers start.
  std::optional<double> chosenRatio;  ///< By `reset_weight`.
  std::deque<Accelerator> devices;
  std::optional<CpuPool> cpus;
  std::vector<std::max_align_t> cpuPartials;
  std::vector<std::vector<char>> updateRooms;  ///< For Updates, by worker.
  Coherence memory{devices};
  CallLog calls{devices};
  Fusion fusion{*this};

 private:
  void startCpus();
  void startDevices();
  void leaveDevices();

  std::optional<CpuPool> earlyCpus_;
  bool hasStartedDevices_ = false;
  bool hasLeftDevices_ = false;
  int spareThreads_ = 0;
  Index queueBytes_ = 0;
  std::map<std::tuple<const xmp_rt_site*, const xmp_rt_kernel*, int, Memories>, LoopState> loops_;
};

}  // namespace xmp
