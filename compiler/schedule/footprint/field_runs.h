#pragma once

#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {

/// The code of footprint.hpp's Runs for a flat subscript such as `(f * rows + r) * columns + c`, which gives
/// one run for each field `f`. Null unless some index may take longer strides than those that are `moving`
/// with the share.
Expr fieldRunsOf(const Expr& subscript, const Variables& moving, const ValueRanges& known);

}  // namespace xmp::ir
