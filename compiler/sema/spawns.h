#pragma once

#include "sema/program.h"

namespace xmp {

/// What follows a `device spawn`. Throws UserError unless that is a call of a `void` function.
const clang::CallExpr* spawnedCall(const Placed& spawn);

/// A `device spawn` in some code, or in the functions that it calls. Null if there is none.
const Placed* findSpawn(const Program& program, const clang::Stmt* code);

}  // namespace xmp
