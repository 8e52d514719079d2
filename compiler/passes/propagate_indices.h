#pragma once

#include "ir/ir.h"

namespace xmp::ir {

/// As the pass propagateIndices, for formulas of up to so many nodes.
void propagateFormulas(Block& body, int mostNodes);

}  // namespace xmp::ir
