#pragma once

#include "memory/shadows.h"

namespace xmp {

/// All that can keep a node's host memory from being current: devices, reflects and other nodes. Host code
/// calls acquire() before it uses any of the program's memory.
struct Coherence {
  explicit Coherence(Machine& machine) : graph(machine) {}

  /// Waits until host code may use the bytes in this way.
  void acquire(Interval bytes, xmp_rt_use use) {
    if (xmp_rt_device_resident == 0 && !residency.protection.isAnyLowered()) return;
    const std::lock_guard working(gate);
    shadows.finish(bytes);
    residency.acquire(bytes, use);
  }

  /// One of the program's own MPI operations uses a buffer, between these.
  void beginUse(const void* operation, Interval bytes, xmp_rt_use use) {
    if (use != XMP_RT_READ) arriving.emplace(operation, bytes);
    residency.expose(operation, bytes, use);
  }
  void endUse(const void* operation) {
    arriving.erase(operation);
    residency.exposed.erase(operation);
  }
  /// Other nodes may use some bytes at any time, between these.
  void share(const void* window, Interval bytes) {
    reachedByOthers.push_back(bytes);
    residency.expose(window, bytes, XMP_RT_WRITE);
  }
  void unshare(const void* window) {
    while (const auto shared = residency.exposed.extract(window))
      std::erase(reachedByOthers, shared.mapped());
  }

  TrafficByArray traffic;
  TaskGraph graph;
  Residency residency{graph, traffic};
  ExitGate& gate = residency.gate;
  Shadows shadows{residency};
  std::multimap<const void*, Interval> arriving;  ///< What the program's own MPI requests are receiving.
  std::vector<Interval>
      reachedByOthers;  ///< Coarrays and windows, into which other nodes may put while a loop runs.
};

}  // namespace xmp
