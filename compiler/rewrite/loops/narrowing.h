#pragma once

#include "host/editor.h"
#include "host/values.h"

/// Which of a loop's iterations are this node's.
namespace xmp {

/// This node's first and last values of an index.
host::Bounds ownBoundsOf(const Placed& placed, const NestLoop& loop);
/// The values of an index that this node runs, or, in a cyclic dimension, their numbers among its
/// own.
host::Bounds ownIterationsOf(const Placed& placed, const NestLoop& loop);
/// Whether the bounds mean the same at the directive as they do at the loop.
bool hasOuterBounds(const Placed& placed, const NestLoop& loop);

/// Edits the headers of a nest that runs as host code, so that they run this node's iterations. They keep the
/// form that OpenMP requires, if OpenMP may need that.
void narrow(const Program& program, const Loop& whole, host::Editor& editor);
void startIterationsWith(const Loop& loop, const host::Code& statements, host::Editor& editor);

}  // namespace xmp
