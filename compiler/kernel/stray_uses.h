#pragma once

#include "kernel/ir.h"

namespace xmp::ir {

/// By Ref: when the element that the program means is not the one that it names.
using StrayTests = std::map<Expr, Expr>;

/// Makes the kernel evaluate each test wherever it evaluates that Ref, and fills in its `guardedUses`.
void reportStrayUses(Kernel& kernel, const StrayTests& tests);

}  // namespace xmp::ir
