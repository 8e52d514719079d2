// Writes what XMP_REPORT and XMP_TRACE ask for, from all nodes' figures.
#pragma once

#include <set>

#include "exec/workers.h"

namespace xmp {

/// At the start, on the node that writes: stops the run unless the report's and the trace's files can be
/// written, and keeps their paths from following the program into another folder.
void settleOutputPaths(Settings& settings);

/// Both are collective, at exit. Every node takes part, since only the first may have been told to write.
void writeReport(const Workers& workers, const std::set<const xmp_rt_site*>& profiled);
void writeTrace(const std::string& path);

}  // namespace xmp
