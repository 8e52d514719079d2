#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/interval.h"
#include "checks.h"

namespace xmp {

/// The size of a number in memory, or 0 if it is not finite.
long double magnitudeAt(const char* place, xmp_rt_type type);

/// Memory that a loop may write, with its bytes from before the loop and from after its run as host code.
class Watched {
 public:
  /// Keeps no bytes yet. An element starts at `description.address`.
  explicit Watched(const xmp_rt_watched& description);
  /// Narrows it to a stretch, and keeps the bytes that are there.
  Watched startedOn(Interval stretch) const;

  void keepResult() { result_.assign(pointerTo(bytes.begin), pointerTo(bytes.end)); }
  void rewind() const { write(before_); }
  void restoreResult() const { write(result_); }
  /// The numbers that the loop has changed.
  std::vector<Interval> changes() const;
  /// Of the reals in a stretch.
  long double largestIn(Interval stretch) const;

  struct Difference {
    Index address;
    std::string element;  ///< Such as "element 3 of 'a'".
    std::string expected, found;
  };
  /// The first number that differs from the result by more than rounding. `largest` is the size of the loop's
  /// operands, and `terms` the most that a sum has.
  std::optional<Difference> compare(long double largest, Index terms) const;

  xmp_rt_fate fate;
  Interval bytes;
  Index origin;
  std::string name;

 private:
  template <class Visit>
  void forEachNumber(Interval stretch, Visit visit) const;
  void write(const std::vector<char>& values) const;

  Index elementBytes_;
  std::vector<xmp_rt_field> fields_;
  std::vector<char> before_, result_;
};

}  // namespace xmp
