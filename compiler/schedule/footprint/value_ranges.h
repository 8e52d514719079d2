#pragma once

#include "ir/polynomial.h"

namespace xmp::ir {

inline constexpr Type kRange{Scalar::I64, nullptr, Type::Shape::Range};

/// Whether a footprint function may evaluate it, although the loop might not have.
bool isSafeToEvaluate(const Expr& expr);
/// Whether some of its arithmetic may wrap at fewer bits than an address has.
bool mayWrapEarly(const Expr& expr);

/// What is known at one point of a kernel, and the code of footprint.hpp that bounds an integer there.
class ValueRanges {
 public:
  /// Gives the range of a Ref to Memory, or null.
  using Loader = std::function<Expr(const Node&, const ValueRanges&)>;
  explicit ValueRanges(Loader loader) : loader_(std::move(loader)) {}

  /// An expression of type kRange.
  Expr of(const Expr& expr) const;

  /// Adds that a condition does, or does not, hold. Returns a test, or null, that fails if it cannot be so.
  Expr assume(const Expr& condition, bool holds);
  /// Adds a For's index, whose values `range` holds. Returns what to set `range` to.
  Expr enter(const Stmt& loop, Variable* range);

 private:
  /// `value` is not negative, or, if `nonZero`, not zero.
  struct Fact {
    Polynomial value;
    bool nonZero = false;
    Expr test{};  ///< Unless null, the fact is known only where this holds.
  };
  Expr add(const Fact& fact);
  /// A test that a range is within that of an `int`, and, unless `isSigned`, not negative.
  Expr isSmall(const Expr& expr, bool isSigned) const;
  /// The range before the expression's own arithmetic wraps.
  Expr unwrapped(const Expr& expr) const;
  Expr unrefined(const Expr& expr) const;
  Expr refined(Expr range, const Polynomial& value) const;

  std::map<const Variable*, Variable*> indices_;
  std::vector<Fact> facts_;
  int exclusions_ = 0;  ///< The facts so far that only rule one value out.
  Loader loader_;
};

}  // namespace xmp::ir
