#pragma once

#include "host/editor.h"
#include "sema/loop.h"

namespace xmp {

/// For a loop that nodes share as host code: has each update such as `m = m > x ? m : x` tell the runtime of
/// a NaN, at which it forgets the earlier nodes' terms. Returns the statements that must follow the loop's
/// beginning.
host::Codes watchExtremes(const Program& program, const Loop& loop, host::Editor& editor);

}  // namespace xmp
