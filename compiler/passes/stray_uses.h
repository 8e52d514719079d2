#pragma once

#include "ir/ir.h"

namespace xmp::ir {

struct StrayTest {
  Expr strays;            ///< When the element that the program means is not the one that the kernel names.
  bool isOffset = false;  ///< As in a GuardedUse.
};
/// By Ref.
using StrayTests = std::map<Expr, StrayTest>;

/// Makes the kernel evaluate each test wherever it evaluates that Ref, and fills in its `guardedUses`.
void reportStrayUses(Kernel& kernel, const StrayTests& tests);

}  // namespace xmp::ir
