#pragma once

#include "host/editor.h"

namespace xmp {

/// Makes an item's name in a `host_data`'s statement stand for its address on the device.
void redirectItem(const Program& program, const Placed& placed, const clang::Expr* item,
                  const host::Long& number, host::Editor& editor);

}  // namespace xmp
