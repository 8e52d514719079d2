#pragma once

#include "core/executing_set.h"
#include "core/settings.h"
#include "device/workers.h"

namespace xmp {

/// Everything that the runtime keeps. The C interface has no other way to reach its state.
class Process {
 public:
  /// Starts the runtime on the first call, which is collective.
  static Process& get();
  /// As get(), for a directive: stops the run unless the main thread is calling.
  static Process& at(const xmp_rt_site* site);
  /// As get().node(), for an announcement. Null on other threads: the main one announces for them.
  static Workers* announced();

  /// Starts the workers on the first call.
  Workers& workers();
  /// The same, perhaps not started.
  Workers& node() { return workers_; }
  /// For a collective: waits for the reflects under way, and until the host may use an item in this way.
  /// Adds the item to the report's MPI bytes if this node `sends` it.
  void communicate(const xmp_rt_memory& item, xmp_rt_use use, bool sends);

  ExecutingSet executing;
  int returned = XMP_RT_RETURN_UNREPLICATED;  ///< What the next function called must bring back.

 private:
  Process();
  void finish(int exitStatus);
  void writeReport() const;
  void writeTrace() const;

  std::thread::id mainThread_ = std::this_thread::get_id();
  Settings settings_;
  HostShare host_;
  Workers workers_{settings_};
};

}  // namespace xmp
