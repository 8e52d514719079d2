#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// The lanes that the estimate assumes.
inline constexpr double kTypicalLanes = 8;

/// Whether a statement is a loop that takes the lanes one at a time.
bool isLaneLoop(const Stmt& loop);

/// How often a statement's body is taken to run.
double expectedTripsOf(const Stmt& statement);

/// The most values that a loop among the statements carries from one of its iterations to the next.
long carriedValues(Statements statements);

/// A rough count of the instructions that a block runs. Only ratios between forms of one block mean anything.
double estimateCost(Statements statements);

/// Whether straight code does little else than load and store.
bool isBoundByMemory(const Block& block);

}  // namespace xmp::ir
