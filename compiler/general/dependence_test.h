#pragma once

#include "general/analysis/accesses.h"
#include "general/symbols.h"

namespace xmp::general {

/// Defines a kernel's xmp_rt_dependence_test, whose symbol is the kernel's with `_test`. Empty if no launch
/// could find iterations that meet.
std::string dependenceTestSource(const Kernel& kernel, const PointsTo& pointers, const Symbols& symbols);

}  // namespace xmp::general
