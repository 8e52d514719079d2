#pragma once

#include "base/interval.h"

namespace xmp {

/// Under `expand`: what a node that owns these indices runs of a loop over `all`. Negative widths shrink it.
Interval expanded(Interval owned, Interval all, Index below, Index above, bool unbound);

/// Disjoint boxes that hold what is in just one of two boxes.
std::vector<Box> marginOf(const Box& first, const Box& second);

}  // namespace xmp
