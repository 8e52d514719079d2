#pragma once

#include "kernel/walk.h"

namespace xmp::ir {

/// Bounds a kernel's integers by constants.
class ConstantBounds {
 public:
  explicit ConstantBounds(const Kernel& kernel);

  /// The highest or the lowest value. Absent if it is not known.
  std::optional<long> extreme(const Expr& expr, bool highest) const;

 private:
  std::optional<long> extremeAmong(std::span<const Expr> values, bool highest) const;
  std::optional<long> extremeOfLocal(const Variable* local, bool highest) const;
  std::optional<long> extremeOfBinary(const Expr& expr, bool highest) const;

  std::map<const Variable*, std::array<std::optional<long>, 2>> indices_;
  std::map<const Variable*, std::vector<Expr>> values_;  ///< All that is assigned to each local.
  mutable std::map<std::pair<const Variable*, bool>, std::optional<long>> locals_;
};

}  // namespace xmp::ir
