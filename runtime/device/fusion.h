#pragma once

#include <map>
#include <optional>
#include <string>

#include "device/kept_launch.h"
#include "device/tile.h"

namespace xmp {

class Workers;

/// Runs two adjacent loops in one pass over memory, where CPU workers alone run them. Each worker takes its
/// iterations a block at a time, with the second loop one block behind the first, so that it finds their data
/// in the cache. The surveys decide whether that order gives the same results.
class Fusion {
 public:
  explicit Fusion(Workers& workers) : workers_(workers) {}

  /// As xmp::launch(). If the loop `mayWait`, the next call must follow before the host uses its memory.
  void launch(const xmp_rt_site& site, xmp_rt_launch request, bool mayWait);

 private:
  bool isOnCpusOnly(const xmp_rt_launch& request) const;
  bool isWorthHolding(const xmp_rt_launch& request) const;
  void hold(const xmp_rt_site& site, const xmp_rt_launch& request);
  bool runBoth(const KeptLaunch& first, const xmp_rt_site& site, const xmp_rt_launch& second);

  Workers& workers_;
  std::optional<KeptLaunch> held_;
  /// The size of a block, or 0 where loops must not fuse, by all of their arguments.
  std::map<std::string, Index> blocks_;
};

}  // namespace xmp
