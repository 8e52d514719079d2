#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Pairs of a write and another Ref, up to `most`, by which two iterations of a For may use one element.
/// Different arrays are taken not to overlap. Only `changing` variables may differ between the two.
std::vector<std::pair<Expr, Expr>> conflictsOf(const Stmt& loop, const Variables& changing, size_t most = -1);
inline bool mayCarryDependence(const Stmt& loop, const Variables& changing) {
  return !conflictsOf(loop, changing, 1).empty();
}
/// Whether a Ref, inside these Fors, may name the same element as one that none of them moves.
bool mayReach(const Node& swept, std::span<const Stmt* const> loops, const Node& fixed);
/// Whether an iteration may leave the loop, or change a Local that the next one sees.
bool carriesLocals(const Stmt& loop, const Variables& changing);
/// The contrary of mayCarryDependence(), but it also understands flat subscripts, such as `i * n + j`.
bool isProvedIndependent(const Stmt& loop, const Variables& changing);

}  // namespace xmp::ir
