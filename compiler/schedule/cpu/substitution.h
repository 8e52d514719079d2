#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// A triangular product or solve in place: each iteration of `columns` takes its rows in order, and each row
/// sweeps over all those before it, or all those after it. This takes a block of rows at a time, and makes a
/// contraction of their sweeps over the other blocks, for `tile` to replace. The rest goes through `tune`.
/// Each sweep keeps its order. Empty if the loop has no such form, or `tile` refuses.
Block inBlockedSubstitution(Kernel& kernel, const Stmt& columns, const std::function<bool(Block&)>& tile,
                            const std::function<Block(const Block&)>& tune);

}  // namespace xmp::ir
