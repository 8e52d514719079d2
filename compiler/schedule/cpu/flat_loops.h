#pragma once

#include "ir/walk.h"

/// Changes between a nest and one loop over all its iterations. Both keep the order of those.
namespace xmp::ir {

/// Runs a lone loop that divides its index, as in `p / n` and `p % n`, row by row. Within a row the quotient
/// is fixed, and the remainder ascends with the index. Returns the loop over a row, or null if nothing has
/// changed.
const Stmt* unflatten(Kernel& kernel, Block& body);

/// Joins the last two loops of a nest, if the inner one may be short and each row of every array ends where
/// the next begins, as with the coordinates of points.
void collapse(Kernel& kernel, Block& body);

}  // namespace xmp::ir
