#pragma once

#include "frontend/parse.h"
#include "sema/program.h"

namespace xmp::models {

/// Puts a `device loop` before each loop of OpenMP or OpenACC that can be one, and leaves OpenMP for the host
/// compiler to build in any case. It sets the stage to Done, unless macros must be written out first.
void respell(const Parsed& parsed, const Program& program, const ModelOptions& options, bool makesLoops);

}  // namespace xmp::models
