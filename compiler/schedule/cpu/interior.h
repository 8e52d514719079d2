#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Index-set splitting. The stretch of a loop in which its tests for the ends of a row are known to fail, and
/// its subscripts neither wrap nor are clamped: a loop without them, whose bounds lie within the given one's.
/// Absent if the body has none of those.
std::optional<Stmt> interiorOf(const Stmt& loop);

}  // namespace xmp::ir
