#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// A loop's body, split around the inner loop that does most of its work.
struct Sweep {
  Block before;
  Stmt loop;  ///< Of unit step. It may stand for several nested ones.
  Block after;
  std::vector<Variable*> kept;  ///< What `before` declares, and no longer does, for the other two parts.
};

/// The body split around any one of its loops.
Sweep sweepAt(const Block& body, Block::const_iterator loop);

/// One whose bounds all the iterations of `indices` share.
std::optional<Sweep> findSweep(Kernel& kernel, const Block& body, const Variables& indices);

/// The reads that each iteration of a sweep makes whatever the kept variables hold, of arrays that `body`
/// does not write. Each is there once.
std::vector<Expr> operandsOf(const Sweep& sweep, const Block& body);

/// Two independent loops around a sweep that combines what a row reads with what a column reads, as a matrix
/// product does. Given any values for those operands and the kept variables, the sweep cannot fault and
/// changes nothing else, so tiles may run on past the edges.
///
/// In a triangular one, a single bound of the columns or of the sweep is linear in the row's index.
struct Contraction {
  Stmt rows, columns;  ///< Without bodies.
  Sweep sweep;
  std::vector<Expr> byRow, byColumn;  ///< Reads, or all that the sweep works out from one side's reads.
  std::vector<Variable*> carried;     ///< The kept variables that the sweep uses.

  bool followsRow(const Stmt& loop) const {
    return dependsOn(loop.from, {rows.variable}) || dependsOn(loop.to, {rows.variable});
  }
  /// The read that decides how an operand is best fetched.
  Expr sourceOf(const Expr& operand) const;
};

/// `outer`'s body is `inner`.
std::optional<Contraction> findContraction(Kernel& kernel, const Stmt& outer, const Stmt& inner);

/// Replaces each of the operands by what `staged` gives for its number.
void replaceOperands(Block& block, const std::vector<Expr>& operands,
                     const std::function<Expr(size_t)>& staged);

}  // namespace xmp::ir
