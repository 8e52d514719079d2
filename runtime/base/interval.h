// Ranges of indices and of addresses, as plain values.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

namespace xmp {

using Index = long;

/// The indices or addresses from `begin` up to, but without, `end`.
struct Interval {
  Index begin = 0;
  Index end = 0;

  bool empty() const { return end <= begin; }
  Index size() const { return std::max<Index>(end - begin, 0); }
  bool contains(Index index) const { return begin <= index && index < end; }
  bool contains(Interval other) const { return other.empty() || (begin <= other.begin && other.end <= end); }
  bool overlaps(Interval other) const { return !intersect(other).empty(); }
  Interval shift(Index by) const { return {begin + by, end + by}; }
  Interval intersect(Interval other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  Interval widen(Index below, Index above) const {
    return empty() ? Interval{} : Interval{begin - below, end + above};
  }
  Interval hull(Interval other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const Interval&) const = default;
};

/// One interval for each dimension.
using Box = std::vector<Interval>;

inline Index volumeOf(const Box& box) {
  Index volume = 1;
  for (const Interval axis : box) volume *= axis.size();
  return volume;
}

inline Index ceilDiv(Index dividend, Index divisor) { return (dividend + divisor - 1) / divisor; }

inline Interval addressesOf(const volatile void* data, Index bytes) {
  return Interval{0, bytes}.shift(reinterpret_cast<Index>(data));
}
inline char* pointerTo(Index address) { return std::bit_cast<char*>(address); }

/// Sorts intervals, and joins those that are at most `gap` apart.
inline void coalesce(std::vector<Interval>& intervals, Index gap) {
  if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
    std::ranges::sort(intervals, {}, &Interval::begin);
  size_t kept = 0;
  for (const Interval each : intervals) {
    if (kept > 0 && each.begin <= intervals[kept - 1].end + gap) {
      intervals[kept - 1] = intervals[kept - 1].hull(each);
    } else {
      intervals[kept++] = each;
    }
  }
  intervals.resize(kept);
}

/// What is left of `whole` without `parts`, ascending.
inline std::vector<Interval> subtract(Interval whole, std::vector<Interval> parts) {
  std::vector<Interval> left;
  std::ranges::sort(parts, {}, &Interval::begin);
  for (const Interval part : parts) {
    if (!part.overlaps(whole)) continue;
    if (whole.begin < part.begin) left.push_back({whole.begin, part.begin});
    whole.begin = part.end;
  }
  if (!whole.empty()) left.push_back(whole);
  return left;
}

}  // namespace xmp
