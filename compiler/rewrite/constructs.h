#pragma once

#include "host/editor.h"
#include "sema/constructs.h"

namespace xmp {

/// Puts the runtime's calls in place of an executable directive. `firstLate` is from sema/start_up.h.
void rewriteConstruct(const Program& program, const Construct& construct, const Placed* firstLate,
                      host::Editor& editor);

}  // namespace xmp
