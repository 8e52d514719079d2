// Reading and writing this process's memory whatever its protection, so that no thread sees a page half
// filled.
#pragma once

#include "base/interval.h"

namespace xmp::closed_pages {

/// False if the system does not allow it.
bool areReachable();
void read(Interval from, char* to);
void write(const char* from, Interval to);

}  // namespace xmp::closed_pages
