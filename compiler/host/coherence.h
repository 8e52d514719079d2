#pragma once

#include "host/loops.h"

namespace xmp {

/// Makes host code announce its uses of data that may be on a device.
///
/// Data stays on devices only while a launcher runs: a function that launches a kernel, has a data directive,
/// or calls a launcher. Each largest statement of a launcher that launches nothing is announced once, before
/// it starts.
void announceHostAccesses(Unit& unit, const Mapping& mapping, const RewrittenLoops& loops);

}  // namespace xmp
