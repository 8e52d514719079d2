#pragma once

#include "host/editor.h"

namespace xmp {

/// A condition, for a function's text, that holds in just this one of its instantiations. Null if there is
/// only one. Throws NotAKernel if we cannot tell them apart. `tags` are those that types have been given so
/// far.
host::Code instanceTest(const Program& program, const Placed& placed, host::Editor& editor,
                        std::set<long>& tags);

}  // namespace xmp
