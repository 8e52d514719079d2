#pragma once

#include "ir/walk.h"

/// What helps a loop in lanes along the arrays that it sweeps.
namespace xmp::ir {

/// Effects that fetch what later iterations will read first, at so many vectors a time, for each array that
/// the processor would not.
Block prefetchesFor(const Stmt& loop, int vectors);

/// Whether running an iteration again would change nothing, if different arrays do not overlap.
bool isIdempotent(const Block& body);

/// The Ref that whole vectors had best be aligned with: the first that is written, or else read. Or null.
Expr mainStreamOf(const Stmt& loop);

/// How many of a loop's reads the next value of `row` would make too.
long readsSharedByRows(const Stmt& loop, Variable* row);

}  // namespace xmp::ir
