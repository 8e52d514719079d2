#pragma once

#include <functional>

#include "ir/ir.h"
#include "support/linear_forms.h"

namespace xmp::ir {

/// Translates a kernel's integers and tests to linear forms.
class LinearValues {
 public:
  /// Gives what stands for a part that is not linear.
  using Guess = std::function<linear::Form(const Expr&)>;

  /// `atoms` must outlive it.
  explicit LinearValues(std::vector<Expr>& atoms) : atoms_(atoms) {}

  int atomOf(const Expr& expr);
  linear::Form of(const Expr& expr, const Guess& guess = nullptr);
  /// Where a condition does, or does not, hold.
  linear::Form where(const Expr& condition, bool holds);

  /// Gives a For's index a form, by a counter, and returns where its body runs. If the loop's end cannot be
  /// told, that is its first turn. The counter of an `isNumbered` loop starts at 0.
  linear::Form enter(const Stmt& loop, int counter, bool isNumbered);
  bool knows(const Stmt& loop) const { return indices_.contains(loop.variable); }
  void leave(const Stmt& loop) { indices_.erase(loop.variable); }

  linear::Counters counters;

 private:
  linear::Form find(const Expr& expr, const Guess& guess);
  linear::Form ofBits(const Node& node, const Guess& guess);

  std::vector<Expr>& atoms_;
  std::map<const Variable*, linear::Form> indices_;
};

}  // namespace xmp::ir
