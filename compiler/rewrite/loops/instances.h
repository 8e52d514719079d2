#pragma once

#include "host/editor.h"

namespace xmp {

struct InstanceTest {
  host::Code condition;  ///< Null if it would always hold.
  bool isExact = true;   ///< Otherwise it also holds in some that we cannot tell from this one.
};

/// A condition, for a function's text, that holds in just this one of its instantiations. `tags` are those
/// that types have been given so far.
InstanceTest instanceTest(const Program& program, const Placed& placed, host::Editor& editor,
                          std::set<long>& tags);

}  // namespace xmp
