#pragma once

#include "general/analysis/accesses.h"

namespace xmp::general {

/// Groups of stores, each with the loads that may reach other iterations' elements by a subscript from data,
/// a link or another row of the same table. Neither a formula nor a comparison of whole ranges can tell
/// whether those meet, since ranges overlap where colours alternate.
std::vector<std::vector<Access>> neighbourGroupsOf(const Kernel& kernel, const PointsTo& pointers,
                                                   Shapes& shapes);

}  // namespace xmp::general
