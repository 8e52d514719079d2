#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Makes Refs name other variables, which have one more dimension in front, at this subscript.
Rewriter expanding(std::map<const Variable*, Variable*> arrays, Expr subscript);

/// Gives each inner nest of an independent loop a copy of that loop, and so too the statements between them.
/// What the parts pass on in local variables goes through Scratch arrays instead, so the copies take a block
/// of iterations at a time. `improve` may replace a nest's copy. Empty unless it does so for one.
Block distributed(Kernel& kernel, const Stmt& loop, const std::function<bool(Block&)>& improve);

}  // namespace xmp::ir
