#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// For an independent loop whose iterations each walk down a column of a large array: moves it inside those
/// walks, a block of columns at a time, so that memory is read along its rows. Empty for any other loop.
Block withColumnsInside(Kernel& kernel, const Stmt& loop);

}  // namespace xmp::ir
