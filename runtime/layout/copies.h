#pragma once

#include <map>
#include <ranges>

#include "base/interval.h"

namespace xmp {

/// A set of memories: the host's is bit 0, and each device's follows.
using Memories = __uint128_t;
inline constexpr size_t kMostDevices = 126;
constexpr Memories memoryOf(size_t device) { return Memories{2} << device; }
inline constexpr Memories kHost = 1;
inline constexpr Memories kDevices = memoryOf(kMostDevices) - memoryOf(0);
constexpr size_t firstDeviceOf(Memories memories) { return std::countr_zero(memories & kDevices) - 1; }

/// Which memories hold the current value of each byte of a range. At first only the host does.
class Copies {
 public:
  struct Stretch {
    Interval bytes;
    Memories holders = kHost;
  };

  explicit Copies(Interval span) : span_(span), holdersFrom_{{span.begin, kHost}} {}

  /// The part of `bytes` that is in the range, cut wherever its holders change.
  std::vector<Stretch> of(Interval bytes) const;
  /// The longest stretch with the same holders as an address in the range.
  Interval stretchAround(Index address) const;
  /// Whether each of those bytes has one of these memories among its holders.
  bool areIn(Memories memories, Interval bytes) const {
    return allOf(bytes, [=](Memories holders) { return (holders & memories) != 0; });
  }
  bool areOnlyIn(Memories memories, Interval bytes) const {
    return allOf(bytes, [=](Memories holders) { return holders == memories; });
  }
  /// Keeps those holders of `bytes` that are in `kept`, and adds `added`.
  void change(Interval bytes, Memories kept, Memories added);
  bool isAnyOnDevice() const;

 private:
  template <class Test>
  bool allOf(Interval bytes, Test test) const {
    bytes = bytes.intersect(span_);
    if (bytes.empty()) return true;
    for (auto at = std::prev(holdersFrom_.upper_bound(bytes.begin));
         at != holdersFrom_.end() && at->first < bytes.end; ++at)
      if (!test(at->second)) return false;
    return true;
  }

  Interval span_;
  std::map<Index, Memories> holdersFrom_;  ///< Neighbours differ.
};

}  // namespace xmp
