#pragma once

#include "host/editor.h"
#include "sema/mapping.h"

namespace xmp::indirect {

/// Respells each loop whose subscripts of distributed dimensions come from index arrays. It gets an inspector
/// before it, and takes those elements through plain pointers, as include/xmpdev/indirect.h describes. So the
/// later layers see only loops that they know.
void respellLoops(const Parsed& parsed, const Program& program, const Mapping& mapping);

/// Reports each `x + column[i]`, which respelling has left: see offsets.h.
void checkOffsets(const Program& program, const Mapping& mapping, Reporter& reporter);

/// Has the loops that have been respelled await their ghosts, when they run as host code.
void awaitGhosts(const Program& program, const Mapping& mapping, host::Editor& editor, Reporter& reporter);

}  // namespace xmp::indirect
