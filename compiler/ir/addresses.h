#pragma once

#include "ir/ir.h"

namespace xmp::ir {

/// One subscript of a Ref.
struct Step {
  Expr subscript;  ///< Counted from the dimension's start.
  Expr extent;
  Expr stride;      ///< In bytes.
  long offset = 0;  ///< Of the fields before it.
};

std::vector<Step> stepsOf(const Node& reference);

/// The bytes from its variable's start to a Ref.
Expr byteOffsetOf(const Node& reference);

}  // namespace xmp::ir
