#pragma once

#include <functional>
#include <span>

#include "base/interval.h"

namespace xmp {

/// A loop's iterations, numbered from 0, and the work in them.
class Workload {
 public:
  /// Each iteration is one unit of work.
  explicit Workload(Index count) : count_(count) {}
  /// No cost is negative.
  explicit Workload(std::vector<double> costs);
  /// `before` gives the work before an iteration, and should ascend from 0.
  Workload(Index count, std::function<double(Index)> before) : count_(count), before_(std::move(before)) {}

  Index count() const { return count_; }
  bool hasCosts() const { return static_cast<bool>(before_); }
  double total() const { return before(count_); }
  double of(Interval iterations) const {
    return iterations.empty() ? 0 : std::abs(before(iterations.end) - before(iterations.begin));
  }
  double before(Index iteration) const;
  /// The boundary between iterations that has most nearly this much work before it.
  Index at(double work) const;

  /// Consecutive shares of `whole`, with work in these proportions.
  std::vector<Interval> divide(Interval whole, std::span<const double> proportions) const;

 private:
  Index count_;
  std::function<double(Index)> before_;  ///< Empty if the iterations are equal.
};

}  // namespace xmp
