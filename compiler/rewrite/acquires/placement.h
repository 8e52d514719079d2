#pragma once

#include "rewrite/loops/loops.h"

namespace xmp {

/// Makes host code acquire the data that it uses, if that may be on a device.
///
/// Data that is not replicated stays on devices only while a launcher runs (functions.h). There, each simple
/// statement, and each loop that launches nothing, acquires all that it uses before it starts.
void insertAcquires(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                    host::Editor& editor, Reporter& reporter);

}  // namespace xmp
