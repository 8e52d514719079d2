#pragma once

#include <cfenv>
#include <deque>
#include <optional>
#include <unordered_map>

#include "balance/contest.h"
#include "exec/kept_launch.h"
#include "layout/footprint.h"

namespace xmp {

class Balancer;
class Workers;

/// Holds back the launches that only stream through memory, where CPU workers alone run them, until the host
/// acquires their data. They then run together, in skewed tiles that stay in the cache. To host code they are
/// like kernels that a device has not finished.
class Chain {
 public:
  explicit Chain(Workers& workers);

  /// False if the launch has to run by itself. Unless it `mayWait`, it has run when this returns true.
  bool add(const xmp_rt_site& site, const xmp_rt_launch& request, bool mayWait);
  /// Runs all that it holds.
  void run();

 private:
  /// Of a CPU worker's two outer caches, in bytes.
  struct Caches {
    Index near = 0, far = 0;
  };
  /// A loop that has been held back in vain is left alone for more and more launches.
  struct Patience {
    int skipped = 0, toSkip = 0;
  };

  const Caches& caches();
  /// The balancer that has lately left the devices out of a launch that is offered to them, or null.
  Balancer* restingBalancer(const xmp_rt_site& site, const xmp_rt_launch& request) const;
  bool isOnCpusOnly(const xmp_rt_site& site, const xmp_rt_launch& request) const;
  bool mayBegin(const xmp_rt_launch& request);
  /// Whether the host is sure to acquire an object before it uses or ends it.
  bool isAcquired(Interval span, bool isWhole) const;
  bool isFull();
  /// Returns the part of the workers' time that went to streaming.
  double runAll(const std::deque<KeptLaunch>& launches);

  Workers& workers_;
  std::deque<KeptLaunch> held_;
  Index mostIterations_ = 0;  ///< Of the held launch that uses the most memory, which is this much:
  Index mostBytes_ = 0;
  femode_t modes_{};  ///< Of rounding and flushing to zero, in which they were launched.
  std::optional<Caches> caches_;
  std::unordered_map<const xmp_rt_kernel*, Patience> patience_;
  std::unordered_map<const xmp_rt_kernel*, Contest> contests_;  ///< By a chain's first kernel.
};

}  // namespace xmp
