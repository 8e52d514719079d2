#pragma once

#include "ir/bounds.h"

namespace xmp::ir {

/// The cheaper ways to know that a subscript of a distributed dimension names an element that the node
/// stores.
class HeldUses {
 public:
  explicit HeldUses(const Kernel& kernel);

  bool isCertain(const Dimension& dimension, const Expr& subscript) const;
  /// Whether the footprint function can test it at launch. Its bounds must be nearly exact, or correct loops
  /// would fail the test. `isOffset`: it is an offset from the iteration's own element.
  bool isTestable(const Expr& subscript, bool isOffset) const;

 private:
  bool hasCloseBounds(const Expr& expr, Variables& seen) const;
  bool isTable(const Expr& reference) const;

  mutable Bounds bounds_;
  Variables nest_, written_;
  Variables regular_;  ///< The indices whose bounds use no data.
  bool mayTest_ = false;
  bool skipsIndices_ =
      false;  ///< Some test of the indices, such as `i % 2 == 0`, does more than narrow a range.
};

}  // namespace xmp::ir
