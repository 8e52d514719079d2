#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Which variables of a loop's body differ between iterations that run in lockstep. What an iteration holds
/// in a variable that it will never read again does not count.
class Varying {
 public:
  /// `inTurns`: the iterations run each divergent statement one after another, not under a mask.
  Varying(const Block& body, const Variable* index, bool inTurns = false);

  /// Includes the index, and the accumulators and Partials that the body updates.
  const Variables& variables() const { return variables_; }
  void add(const Variable* variable) { variables_.insert(variable); }
  bool operator()(const Expr& expr) const { return dependsOn(expr, variables_); }
  /// Whether iterations may take different paths through a compound statement.
  bool diverges(const Stmt& statement) const;

 private:
  /// `together` are the variables for which all iterations that can still read them run the block.
  void spread(const Block& block, Variables together);
  bool someLeave(const Block& block, int label, bool divergent) const;

  Variables variables_;
  bool inTurns_;
};

}  // namespace xmp::ir
