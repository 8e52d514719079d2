#pragma once

#include "host/editor.h"
#include "sema/mapping.h"

namespace xmp {

/// Makes the code's subscripts, which stay global, reach a node's part.
///
/// In C, each function that uses such an `a` declares a local `a` that points to where element [0][0] would
/// be, so its subscripts need no edit, in macros either. Everything else has its name replaced by an
/// expression for that pointer.
void rewriteUses(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter,
                 bool isChecked);

}  // namespace xmp
