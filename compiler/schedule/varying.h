#pragma once

#include "kernel/walk.h"

namespace xmp::ir {

/// Which variables of a loop's body differ between iterations that run in lockstep.
class Varying {
 public:
  Varying(const Block& body, const Variable* index);

  /// Includes the index, and the reductions' accumulators that the body updates.
  const Variables& variables() const { return variables_; }
  bool operator()(const Expr& expr) const { return dependsOn(expr, variables_); }
  /// Whether iterations may take different paths through a compound statement.
  bool diverges(const Stmt& statement) const;

 private:
  void spread(const Block& block, bool divergent);

  Variables variables_;
};

}  // namespace xmp::ir
