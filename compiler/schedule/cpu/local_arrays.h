#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// A loop's body in which the arrays that it declares are Scratch. The loops that sweep them may then be
/// independent, and run in lanes along them, but the loop around cannot run in lanes.
Block withArraysInMemory(Kernel& kernel, Block body);

}  // namespace xmp::ir
