// Names for static addresses that hold in the program's rank and in its lenders, wherever each has loaded its
// files. A file is known by its build ID, so another build of it has other names.
#pragma once

#include "graph/remote/orders.h"

namespace xmp {

order::Symbol symbolOf(const void* address);
/// Null if this process has not loaded that file.
const void* addressOf(order::Symbol symbol);

/// Equal in processes that have the same builds of the program and of the runtime.
size_t buildOfProcess();

}  // namespace xmp
