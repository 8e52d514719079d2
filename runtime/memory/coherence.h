#pragma once

#include "base/exit_gate.h"
#include "memory/shadows.h"

namespace xmp {

/// All that can keep a node's host memory from being current: devices, reflects and other nodes. Host code
/// calls acquire() before it uses any of the program's memory.
struct Coherence {
  explicit Coherence(Machine& machine) : graph(machine) {}

  /// Waits until host code may use the bytes in this way.
  void acquire(Interval bytes, xmp_rt_use use) {
    if (xmp_rt_device_resident == 0) return;
    const std::lock_guard working(gate);
    shadows.finish(bytes);
    residency.acquire(bytes, use);
  }

  ExitGate gate;  ///< Held while data is on its way.
  TrafficByArray traffic;
  TaskGraph graph;
  Residency residency{graph, traffic};
  Shadows shadows{residency};
  std::multimap<const void*, Interval> arriving;  ///< What the program's own MPI requests are receiving.
  std::vector<Interval> reachedByOthers;  ///< Coarrays, into which other nodes may put while a loop runs.
};

}  // namespace xmp
