#pragma once

#include "rewrite/loops/loops.h"

namespace xmp {

/// Makes host code announce its uses of data that may be on a device.
///
/// Data that is not replicated stays on devices only while a launcher runs (announcers.h). There, each simple
/// statement, and each loop that launches nothing, is announced once, before it starts.
void announceHostAccesses(const Program& program, const Mapping& mapping, const RewrittenLoops& loops,
                          host::Editor& editor, Reporter& reporter);

}  // namespace xmp
