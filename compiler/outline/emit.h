#pragma once

#include "frontend/parse.h"
#include "general/export.h"
#include "outline/captures.h"

namespace xmp::outline {

/// The LLVM IR of a whole file, with a function for the body of each loop, as general::exportModule() gives
/// it. Empty if Clang cannot compile it.
general::Exported emitModule(const Parsed& parsed, const Program& program, const Mapping& mapping,
                             const std::vector<const OutlinedLoop*>& loops,
                             const general::ExportOptions& options);

}  // namespace xmp::outline
