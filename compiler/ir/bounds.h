#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/walk.h"

namespace xmp::ir {

/// An absent end is not known.
struct Interval {
  std::optional<long> lowest{}, highest{};

  bool isWithin(long low, long high) const { return lowest >= low && highest && *highest <= high; }
};

/// Bounds integers by constants.
class Bounds {
 public:
  Bounds() = default;
  /// Knows the kernel's loops, and what it assigns to its locals.
  explicit Bounds(const Kernel& kernel);

  /// Either end may be null.
  void assume(const Variable* index, Expr lowest, Expr highest) {
    indices_[index] = {std::move(lowest), std::move(highest)};
  }
  Interval of(const Expr& expr);

 private:
  Interval hullOf(std::span<const Expr> values);
  /// Of something that is not affine.
  Interval ofUnknown(const Expr& expr);

  std::map<const Variable*, std::pair<Expr, Expr>> indices_;
  std::map<const Variable*, std::vector<Expr>> values_;  ///< All that is assigned to each local.
  std::map<const Variable*, Interval> locals_;
};

}  // namespace xmp::ir
