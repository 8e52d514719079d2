#pragma once

#include "host/editor.h"
#include "sema/loop.h"

namespace xmp {

/// A `break`, `return` or `goto` ends only this node's iterations of a plain `loop`. The other nodes still
/// wait for it in the loop's reductions, so this puts `ending`, the loop's last statements, before each jump
/// that would pass them. Throws UserError.
void rewriteEarlyExits(const Program& program, const Loop& loop, const host::Code& ending,
                       host::Editor& editor, Reporter& reporter);

}  // namespace xmp
