#pragma once

#include "core/executing_set.h"
#include "core/settings.h"
#include "device/launch.h"

namespace xmp {

/// Everything that the runtime keeps. The C interface has no other way to reach its state.
class Process {
 public:
  /// Starts the runtime on the first call, which is collective.
  static Process& get();
  /// As get(), for a directive: stops the run unless the main thread is calling.
  static Process& at(const xmp_rt_site* site);

  /// Starts the workers on the first call.
  Workers& workers();
  /// Null as long as no data can be on a device.
  Residency* residency();
  /// Makes the host's copy of some memory current, and, for a write, the only one.
  void useOnHost(Interval bytes, bool write);
  /// Adds a device loop's call to the report.
  void record(const xmp_rt_site& site, LaunchOutcome outcome, double started);

  ExecutingSet executing;
  LaunchOutcome lastLoop;
  int returned = XMP_RT_RETURN_UNREPLICATED;  ///< What the next function called must bring back.

 private:
  Process();
  void finish(int exitStatus);
  void writeReport() const;

  std::thread::id mainThread_ = std::this_thread::get_id();
  Settings settings_;
  HostShare host_;
  std::unique_ptr<Workers> workers_;
  std::map<const xmp_rt_site*, LoopTotals> loops_;
};

}  // namespace xmp
