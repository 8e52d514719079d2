#pragma once

#include <vector>

#include "layout/interval.h"

namespace xmp {

/// Collective. Lets the nodes of a host load and store each other's copies of a variable, which starts a page
/// and shares its last one with nothing. It keeps its address and its values. Returns, by rank, where this
/// node sees each copy, or null.
std::vector<char*> sharePages(Interval bytes);

/// A child of `fork` must get pages of its own. These are for before the fork, and then for the parent and
/// the child.
void copySharedPages();
void dropCopiedPages();
void takeCopiedPages();

}  // namespace xmp
