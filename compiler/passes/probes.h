#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Gives the Assign that notes something about an expression, if there is anything to note.
using Probe = std::function<std::optional<Stmt>(const Expr&)>;

/// Makes a body run an expression's probe wherever it evaluates that expression.
void insertProbes(Block& body, const Probe& probe);

}  // namespace xmp::ir
