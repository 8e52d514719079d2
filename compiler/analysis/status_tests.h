#pragma once

#include "sema/program.h"

namespace xmp {

/// Where a loop's function, or one in its file that calls that, tests `errno` or the floating-point flags
/// after the loop, having cleared them before it. Null if it does not.
const clang::Expr* laterStatusTestOf(const Program& program, const Placed& placed);

}  // namespace xmp
