#pragma once

#include <map>
#include <optional>
#include <string>

#include "plan/tile.h"

namespace xmp {

class Balancer;
class Workers;

/// A request that owns its arguments, apart from its reductions and costs. The values must be at home.
struct KeptLaunch {
  KeptLaunch(const xmp_rt_site& where, const xmp_rt_launch& given)
      : site(&where),
        request(given),
        arrays_(given.arrays, given.arrays + given.kernel->arrays),
        windowValues_(given.window_values, given.window_values + given.windows) {
    for (int value = 0; value < given.kernel->values; ++value) {
      const auto* start = static_cast<const char*>(given.values[value]);
      values_.push_back(bytes_.emplace_back(start, start + given.kernel->value_bytes[value]).data());
    }
    request.values = values_.data();
    request.arrays = arrays_.data();
    request.window_values = windowValues_.data();
  }
  KeptLaunch(KeptLaunch&&) = default;
  KeptLaunch& operator=(KeptLaunch&&) = default;

  const xmp_rt_site* site = nullptr;
  xmp_rt_launch request{};

 private:
  std::vector<std::vector<char>> bytes_;
  std::vector<const void*> values_;
  std::vector<xmp_rt_memory> arrays_;
  std::vector<int> windowValues_;
};

/// Runs two adjacent loops in one pass over memory, where CPU workers alone run them. Each worker takes its
/// iterations a block at a time, with the second loop one block behind the first, so that it finds their data
/// in the cache. The footprints decide whether that order gives the same results.
class Fusion {
 public:
  explicit Fusion(Workers& workers) : workers_(workers) {}

  /// As xmp::launch(). If the loop `mayWait`, the next call must follow before the host uses its memory.
  void launch(const xmp_rt_site& site, xmp_rt_launch request, bool mayWait);

 private:
  /// The balancer that has lately left the devices out of a launch that is offered to them, or null.
  Balancer* restingBalancer(const xmp_rt_site& site, const xmp_rt_launch& request) const;
  bool isOnCpusOnly(const xmp_rt_site& site, const xmp_rt_launch& request) const;
  bool isWorthHolding(const xmp_rt_site& site, const xmp_rt_launch& request) const;
  void hold(const xmp_rt_site& site, const xmp_rt_launch& request);
  bool runBoth(const KeptLaunch& first, const xmp_rt_site& site, const xmp_rt_launch& second);

  Workers& workers_;
  std::optional<KeptLaunch> held_;
  /// The size of a block, or 0 where loops must not fuse, by all of their arguments.
  std::map<std::string, Index> blocks_;
};

}  // namespace xmp
