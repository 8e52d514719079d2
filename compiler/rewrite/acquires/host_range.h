#pragma once

#include <optional>
#include <string>

#include "footprint.hpp"

namespace xmp {

/// The values that an integer of host code may take, as C for an xmp_rt_range. Constants are folded.
class HostRange {
 public:
  /// Any value.
  HostRange() = default;
  HostRange(long value) : known_(value) {}  // NOLINT(google-explicit-constructor)
  HostRange(long low, long high) : known_(Range(low, high)) {}
  /// The value of a C expression.
  static HostRange of(const std::string& value);

  bool isAny() const { return known_ && !known_->bounded(); }
  /// Whether it is one value, unless it turns out to be unbounded.
  bool isSingle() const { return known_ ? known_->low == known_->high : isSingle_; }
  std::string text() const;
  /// `op` is one of xmp_rt_operate's.
  HostRange with(char op, const HostRange& other) const;

 private:
  bool is(long value) const { return known_ && known_->low == value && known_->high == value; }

  std::optional<Range> known_ = anything();
  std::string text_;  ///< If it is not known, as is the next.
  bool isSingle_ = false;
};

}  // namespace xmp
