#pragma once

#include "ir/ir.h"
#include "support/reductions.h"

namespace xmp::ir {

/// None for `max` and `min`, which are Selects.
Op opOf(xmp_rt_operator op);

/// For a Reduction variable: the value that changes nothing, and two workers' values combined.
Expr identityOf(const Variable& reduction);
Expr combined(const Variable& reduction, const Expr& left, const Expr& right);

}  // namespace xmp::ir
