#pragma once

#include "rewrite/loops/loops.h"

namespace xmp {

/// Makes host code acquire the data that it uses, if that may be on a device.
///
/// In a launcher (functions.h), each simple statement, and each loop that launches nothing, acquires all that
/// it uses before it starts. Before any other code, the runtime protects what stays on devices.
void insertAcquires(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                    host::Editor& editor, Reporter& reporter);

}  // namespace xmp
