// Interval arithmetic, with which a generated footprint function bounds the subscripts of a share of a loop.
#pragma once

#include "abi.h"

namespace xmp {

/// Holds every value that an integer expression may take. Empty if the expression is never evaluated.
/// XMP_RT_FAR stands for all beyond it too, as does its negative.
struct Range {
  long low, high;

  constexpr Range(long value)  // NOLINT(google-explicit-constructor)
      : low(value < -XMP_RT_FAR  ? -XMP_RT_FAR
            : value > XMP_RT_FAR ? XMP_RT_FAR
                                 : value),
        high(low) {}
  constexpr Range(long least, long most) : low(least), high(most) {}
  constexpr bool empty() const { return high < low; }
  constexpr bool bounded() const { return -XMP_RT_FAR < low && high < XMP_RT_FAR; }
};

constexpr Range anything() { return {-XMP_RT_FAR, XMP_RT_FAR}; }

inline Range hull(Range a, Range b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {xmp_rt_min(a.low, b.low), xmp_rt_max(a.high, b.high)};
}

/// For an operation that is monotonic in each operand while the other is fixed.
template <class Operation>
[[gnu::noinline]] Range corners(Range a, Range b, Operation operation) {
  if (a.empty() || b.empty()) return {1, 0};
  if (!a.bounded() || !b.bounded()) return anything();
  Range result(1, 0);
  for (int corner = 0; corner < 4; ++corner) {
    const __int128 value =
        operation(__int128{corner / 2 != 0 ? a.high : a.low}, corner % 2 != 0 ? b.high : b.low);
    if (value <= -XMP_RT_FAR || value >= XMP_RT_FAR) return anything();
    result = hull(result, static_cast<long>(value));
  }
  return result;
}

/// The bounds of a sum, which may have wrapped only if an operand is not bounded.
inline Range summed(Range a, Range b, unsigned long low, unsigned long high) {
  if (a.empty() || b.empty()) return {1, 0};
  const Range sum(static_cast<long>(low), static_cast<long>(high));
  return a.bounded() && b.bounded() && sum.bounded() ? sum : anything();
}
inline Range operator+(Range a, Range b) { return summed(a, b, 0UL + a.low + b.low, 0UL + a.high + b.high); }
inline Range operator-(Range a, Range b) { return summed(a, b, 0UL + a.low - b.high, 0UL + a.high - b.low); }
[[gnu::noinline]] inline Range operator*(Range a, Range b) {
  constexpr long kSmall = 1L << 30;
  if (((a.low | a.high | b.low | b.high) & -kSmall) == 0 && !a.empty() && !b.empty())
    return {a.low * b.low, a.high * b.high};
  return corners(a, b, [](__int128 x, long y) { return x * y; });
}
inline Range operator/(Range a, Range b) {
  return b.low <= 0 && b.high >= 0 ? anything() : corners(a, b, [](__int128 x, long y) { return x / y; });
}
inline Range operator<<(Range a, Range b) {
  return b.low < 0 || b.high > 62 ? anything()
                                  : corners(a, b, [](__int128 x, long y) { return x * (1L << y); });
}
inline Range operator>>(Range a, Range b) {
  return b.low < 0 || b.high > 62 ? anything() : corners(a, b, [](__int128 x, long y) { return x >> y; });
}
inline Range operator%(Range a, Range b) {
  const Range quotient = a / b;
  if (quotient.empty() || !quotient.bounded() || b.low < 0) return quotient.empty() ? quotient : anything();
  if (b.low == b.high && quotient.low == quotient.high) return a - (quotient * b);
  return {a.low < 0 ? 1 - b.high : 0, b.high - 1};
}
inline Range operator&(Range a, Range b) {
  if (!a.bounded() || !b.bounded() || a.low < 0 || b.low < 0) return anything();
  return {0, xmp_rt_min(a.high, b.high)};
}
inline Range least(Range a, Range b) { return {xmp_rt_min(a.low, b.low), xmp_rt_min(a.high, b.high)}; }
inline Range most(Range a, Range b) { return {xmp_rt_max(a.low, b.low), xmp_rt_max(a.high, b.high)}; }

/// The values of `a` that can satisfy a comparison with `b`.
inline Range atLeast(Range a, Range b) { return {xmp_rt_max(a.low, b.low), a.high}; }
inline Range atMost(Range a, Range b) { return {a.low, xmp_rt_min(a.high, b.high)}; }
inline Range unequal(Range a, Range b) {
  if (b.low != b.high || !b.bounded()) return a;
  return {a.low + (a.low == b.low ? 1 : 0), a.high - (a.high == b.low ? 1 : 0)};
}
inline bool isPossible(Range a) { return !a.empty(); }
inline bool liesWithin(Range a, long lowest, long highest) { return lowest <= a.low && a.high <= highest; }
/// A bound that says nothing unless a test holds.
inline Range onlyIf(bool test, Range a) { return test ? a : anything(); }

/// With negative values made larger than any index.
inline Range asLimit(Range a) {
  return a.empty() || a.low >= 0 ? a : Range(a.high < 0 ? XMP_RT_FAR : 0, XMP_RT_FAR);
}

/// The result of converting to a type with these limits: unknown if it may wrap.
inline Range fit(Range a, long lowest, long highest) {
  return a.empty() || liesWithin(a, lowest, highest) ? a : anything();
}

/// As xmp_rt_operate.
inline Range operate(Range a, int op, Range b) {
  switch (op) {
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return a / b;
    case '%': return a.bounded() || !b.bounded() || b.low <= 0 ? a % b : Range(1 - b.high, b.high - 1);
    case '<': return a << b;
    case '>': return a >> b;
    case '&': return a & b;
    case '|': return hull(a, b);
    case '~': return a.empty() || b.empty() ? Range(1, 0) : Range(a.low, b.high);
    default: return fit(a, b.low, b.high);
  }
}

/// A subscript counted from its dimension's start. An unknown one is taken to be within the dimension.
inline Range within(Range a, long extent) { return a.empty() || a.bounded() ? a : Range(0, extent - 1); }

/// The values of the integers, `stride` bytes apart, at these offsets from an array's pointer.
inline Range stored(xmp_rt_footprint* footprint, int array, Range offsets, long stride, int type) {
  if (offsets.empty() || !offsets.bounded()) return offsets;
  const xmp_rt_range values =
      footprint->scan(footprint, array, {offsets.low, offsets.high}, stride, static_cast<xmp_rt_type>(type));
  return {values.low, values.high};
}

/// Whether the runtime asks only for the tests of expectWithin().
inline bool isTesting(const xmp_rt_footprint* footprint) { return footprint->touches == nullptr; }
inline void expectWithin(xmp_rt_footprint* footprint, int array, Range values, long lowest, long highest) {
  if (!values.empty() && (values.low < lowest || values.high > highest)) footprint->count = array + 1;
}

/// `count` copies of the range `first`, `stride` apart.
struct Runs {
  explicit Runs(Range values) : first(values) {}

  /// Adds `times * pitch` to each value.
  [[gnu::noinline]] Runs& repeat(Range times, long pitch) {
    const Range offsets = times * pitch;
    if (offsets.empty() || !offsets.bounded() || offsets.low == offsets.high) {
      first = first + offsets;
      return *this;
    }
    first = first + offsets.low;
    const Level added{times.high - times.low + 1, pitch < 0 ? -pitch : pitch};
    const Level outer = count > 1 && stride >= added.stride ? Level{count, stride} : added;
    const Level inner = count > 1 && stride >= added.stride ? added : Level{count, stride};
    count = outer.count;
    stride = outer.stride;
    if (inner.count == 1) return *this;
    // Two levels make one if the inner divides the outer. Otherwise each run takes in the inner level.
    const long joined = inner.count + ((outer.count - 1) * (outer.stride / inner.stride));
    const bool hasGaps = inner.stride > first.high - first.low + 1;
    if (hasGaps && outer.stride % inner.stride == 0 && joined <= kMostKeptApart) {
      count = joined;
      stride = inner.stride;
    } else {
      first = first + (Range(0, inner.count - 1) * inner.stride);
    }
    return *this;
  }
  Range hull() const { return first + (Range(0, count - 1) * stride); }

  /// The runtime takes more runs than this as one.
  static constexpr long kMostKeptApart = 32;
  Range first;
  long count = 1, stride = 0;

 private:
  struct Level {
    long count, stride;
  };
};

/// Collects one array reference, subscript by subscript, into runs of bytes. The subscript that follows
/// the shared loop's index is the cut; those before it tell the runs apart, and those after it are taken
/// whole.
class Touch {
 public:
  Touch(int array, bool written, long offset)
      : touch_{array, written ? XMP_RT_WRITE : XMP_RT_READ, 0, 0, 1, 0, 0, {}}, bytes_(offset) {}

  Touch& before(Range subscript, long stride) {
    note(subscript);
    bytes_.repeat(subscript, stride);
    return *this;
  }
  [[gnu::noinline]] Touch& cut(Range subscript, long stride) {
    note(subscript);
    bytes_.first = bytes_.first + (subscript * stride) + Range(0, stride - 1);
    return *this;
  }
  /// For a flat subscript whose formula gives `runs`. They count only if they lie within its range, which may
  /// know more. If it `mayWrap`, the formula holds only in the low 32 bits.
  Touch& cut(Range subscript, long stride, const Runs& runs, bool mayWrap) {
    if (!(subscript * stride).bounded() || runs.first.empty() ||
        !liesWithin(runs.hull(), subscript.low, subscript.high) ||
        (mayWrap && subscript.high - subscript.low >= 1L << 32) ||
        runs.stride <= runs.first.high - runs.first.low + 1)
      return cut(subscript, stride);
    note(subscript);
    bytes_.first = bytes_.first + (runs.first * stride) + Range(0, stride - 1);
    bytes_.repeat({0, runs.count - 1}, runs.stride * stride);
    return *this;
  }
  [[gnu::noinline]] Touch& after(Range subscript, long stride, long extent) {
    note(subscript);
    const Range spill(xmp_rt_min(subscript.low, 0), xmp_rt_max(subscript.high - (extent - 1), 0));
    bytes_.first = bytes_.first + ((subscript.empty() || !subscript.bounded() ? subscript : spill) * stride);
    return *this;
  }
  [[gnu::noinline]] void addTo(xmp_rt_footprint* footprint) const {
    if (bytes_.first.empty()) return;
    xmp_rt_touch& added = footprint->touches[footprint->count++] = touch_;
    added.begin = bytes_.first.low;
    added.end = bytes_.first.high + 1;
    added.runs = bytes_.first.bounded() ? bytes_.count : 1;
    added.stride = bytes_.stride;
  }

 private:
  void note(Range subscript) {
    if (touch_.rank < XMP_RT_MAX_RANK) touch_.subscripts[touch_.rank++] = {subscript.low, subscript.high};
  }

  xmp_rt_touch touch_;
  Runs bytes_;
};

/// Collects the bytes that a nest of loops is certain to write. It adds them only if they make one run, or
/// runs at one distance.
class Overwrite {
 public:
  Overwrite(int array, long offset, long bytes) : array_(array), offset_(offset), bytes_(bytes) {}

  /// A loop repeats the write `trips` times, `stride` bytes apart.
  [[gnu::noinline]] Overwrite& repeat(long trips, long stride) {
    if (trips <= 0 || loops_ == kMostLoops) bytes_ = 0;
    if (bytes_ == 0 || trips == 1 || stride == 0) return *this;
    if (stride < 0) offset_ += (trips - 1) * stride;
    const Loop added{trips, stride < 0 ? -stride : stride};
    int at = loops_++;
    for (; at > 0 && byStride_[at - 1].stride > added.stride; --at) byStride_[at] = byStride_[at - 1];
    byStride_[at] = added;
    return *this;
  }
  [[gnu::noinline]] void addTo(xmp_rt_footprint* footprint) const {
    long bytes = bytes_;
    int dense = 0;
    for (; dense < loops_ && byStride_[dense].stride <= bytes; ++dense)
      bytes += (byStride_[dense].trips - 1) * byStride_[dense].stride;
    if (bytes_ == 0 || loops_ - dense > 1) return;
    const Loop apart = dense < loops_ ? byStride_[dense] : Loop{1, 0};
    footprint->touches[footprint->count++] = {array_,      XMP_RT_OVERWRITE, offset_, offset_ + bytes,
                                              apart.trips, apart.stride,     0,       {}};
  }
  /// Adds a touch of no runs instead. A pointer that has such touches is used at both ends of each, and
  /// nowhere outside them, so they lie in its object.
  [[gnu::noinline]] void addEndsTo(xmp_rt_footprint* footprint) const {
    long bytes = bytes_;
    for (int loop = 0; loop < loops_; ++loop) bytes += (byStride_[loop].trips - 1) * byStride_[loop].stride;
    if (bytes_ != 0)
      footprint->touches[footprint->count++] = {array_, XMP_RT_READ, offset_, offset_ + bytes, 0, 0, 0, {}};
  }

 private:
  struct Loop {
    long trips, stride;
  };
  static constexpr int kMostLoops = 8;

  int array_;
  long offset_, bytes_;
  int loops_ = 0;
  Loop byStride_[kMostLoops] = {};
};

}  // namespace xmp
