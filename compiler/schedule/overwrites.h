#pragma once

#include "kernel/walk.h"

namespace xmp::ir {

/// Calls of survey.hpp's Overwrite for the writes that every iteration makes. Each lacks only its `addTo`.
/// An array's number is its place in `arrays`.
std::vector<Expr> overwritesOf(const Block& body, const std::vector<Variable*>& arrays);

}  // namespace xmp::ir
