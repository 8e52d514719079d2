#pragma once

#include "ir/ir.h"

namespace xmp::ir {

/// A kernel would compute a long formula again at each use. A footprint function runs once for a whole share.
inline constexpr int kMostFootprintNodes = 200;

/// As the pass propagateIndices, for formulas of up to so many nodes.
void propagateFormulas(Block& body, int mostNodes);
/// The same for small ones, after making formulas of the Ifs that only choose a variable's value.
void propagateChoices(Block& body);

}  // namespace xmp::ir
