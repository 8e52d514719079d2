#pragma once

#include "ir/ir.h"

/// A use of a distributed array strays if its element is in neither the node's part nor its shadow.
namespace xmp::ir {

struct StrayTest {
  Expr strays;            ///< When the element that the program means is not the one that the kernel names.
  bool isOffset = false;  ///< As in a GuardedUse.
};
/// The test of each Ref that may stray.
using StrayTests = std::map<Expr, StrayTest>;

/// Makes the kernel evaluate each test wherever it evaluates that Ref, and fills in its `guardedUses`.
void reportStrayUses(Kernel& kernel, const StrayTests& tests);

}  // namespace xmp::ir
