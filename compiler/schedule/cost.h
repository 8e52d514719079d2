#pragma once

#include "kernel/walk.h"

namespace xmp::ir {

/// The lanes that the estimate assumes.
inline constexpr double kTypicalLanes = 4;

/// A rough count of the instructions that a block runs. Only ratios between forms of one block mean anything.
double estimateCost(const Block& block);

}  // namespace xmp::ir
