#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// The scalar accumulators that a worker keeps for its reductions, so that iterations in lockstep never share
/// one.
class Accumulators {
 public:
  explicit Accumulators(Kernel& kernel) : kernel_(kernel) {}

  /// A new variable like `original`, of another type perhaps. A copy of an accumulator is one too.
  Variable* copy(const Variable* original, Type type);
  /// Makes a Local the accumulator of a reduction.
  void add(Variable* accumulator, const Variable* reduction) { all_.emplace_back(accumulator, reduction); }
  /// Declares and clears those that `body` uses, runs it, and folds them into `totals`, which are by
  /// reduction.
  Block around(Block body, const std::map<const Variable*, Expr>& totals, const Expr& laneCount);

 private:
  Kernel& kernel_;
  std::vector<std::pair<Variable*, const Variable*>> all_;
};

}  // namespace xmp::ir
