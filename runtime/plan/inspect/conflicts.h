#pragma once

#include "plan/inspect/evaluator.h"

namespace xmp {

/// Whether two iterations may meet in the accesses of one test, which `evaluator` works out.
bool haveConflict(Evaluator& evaluator, std::span<const xmp_rt_access> accesses, Index iterations);

}  // namespace xmp
