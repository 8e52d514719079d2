#pragma once

#include "sema/program.h"

namespace xmp {

/// Warns if an item of a `reduction` directive plainly holds the result of an earlier reduction among the
/// same nodes, and its operator would count that once for each of them.
void warnIfReducedTwice(const Program& program, Reporter& reporter, const Placed& placed,
                        const ReductionItem& reduction);

}  // namespace xmp
