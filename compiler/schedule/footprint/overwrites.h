#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Calls of footprint.hpp's Overwrite for the writes that every iteration makes. Each lacks only its `addTo`.
/// An array's number is its place in `arrays`.
std::vector<Expr> overwritesOf(const Block& body, const std::vector<Variable*>& arrays);

/// The same for all uses of one array, each from its first byte to its last. None, unless every one is
/// certain.
std::vector<Expr> certainUsesOf(const Block& body, const Variable* array, long number);

}  // namespace xmp::ir
