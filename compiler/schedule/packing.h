#pragma once

#include "kernel/walk.h"

namespace xmp::ir {

/// The operands that all rows of a tile share, copied into contiguous panels.
struct Packing {
  Block declarations;
  Block fill;  ///< Runs once for each strip of columns.
  Block body;  ///< Reads the panels.
};

/// Packs each read-only operand that an inner loop sweeps and that follows `column` but no other index of the
/// nest. A strip is the `width` columns from `strip` on.
Packing packOperands(Kernel& kernel, const Block& body, const Stmt& columns, const Expr& strip,
                     const Expr& width);

}  // namespace xmp::ir
