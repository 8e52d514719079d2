#pragma once

#include <deque>

#include "ir/walk.h"

namespace xmp::ir {

/// A condition that holds, or does not.
struct Guard {
  Expr test;
  bool holds = true;
};

/// An assignment, with the scalar Locals in it and in its guards replaced by the formulas that they hold.
struct Formula {
  Expr target, value;
  std::vector<Guard> guards;
  Location where = 0;
};

/// The assignments to a variable. A Local that an inner loop changes has no formula there, so those of
/// `watched` count as assigned where such a loop starts, and at the end of its body. Where the formula of one
/// of those grows too long but has nothing to do with the others, a new Local of its name, from `standIns`,
/// takes its place.
std::vector<Formula> formulasOf(const Block& body, const Variable* variable, const Variables& watched,
                                std::deque<Variable>& standIns);

}  // namespace xmp::ir
