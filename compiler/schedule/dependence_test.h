#pragma once

#include "schedule/slices.h"
#include "support/linear_accesses.h"

namespace xmp::ir {

/// What a launch needs to look for iterations that meet.
struct DependenceTest {
  linear::AccessTable table;
  /// Each is an integer made of Values, or else a Ref that stands for the address of its Memory.
  std::vector<Expr> atoms;
  std::map<int, const Variable*> addressed;  ///< The atoms that stand for the address of a Value instead.
  std::optional<Slice> doubts{}, pivots{};
};

/// Of a kernel whose analysis is done. Absent if no launch could find any.
std::optional<DependenceTest> dependenceTestOf(Kernel& kernel);

}  // namespace xmp::ir
