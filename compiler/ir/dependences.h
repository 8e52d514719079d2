#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Whether one iteration of a For may write an element that another uses. Different arrays are taken not to
/// overlap. Only `changing` variables may differ between the two.
bool mayCarryDependence(const Stmt& loop, const Variables& changing);
/// The contrary, but it also understands flat subscripts, such as `i * n + j`.
bool isProvedIndependent(const Stmt& loop, const Variables& changing);

}  // namespace xmp::ir
