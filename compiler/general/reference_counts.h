#pragma once

#include "general/kernel.h"

namespace xmp::general {

/// Keeps a `shared_ptr`'s changes to its count from being inlined. An iteration that only makes copies, and
/// destroys them again, needs none of those.
void holdReferenceCounts(Kernel& kernel);
/// Once all else is inlined, drops those changes if that is so. Otherwise it brings them back, and returns
/// true.
bool settleReferenceCounts(Kernel& kernel);

}  // namespace xmp::general
