#pragma once

#include <string>

#include "ir/ir.h"

namespace xmp::ir {

/// The first rule of ir.h and ops.def that a block breaks. Empty if there is none.
std::string firstViolation(const Block& block);

}  // namespace xmp::ir
