// Splits of iterations that need no measurement. The parts cover the whole, in order.
#pragma once

#include "balance/team.h"
#include "balance/workload.h"

namespace xmp {

/// Part `part` of `whole` cut into `parts` whose sizes differ by at most one.
Interval evenPart(Interval whole, Index parts, Index part);

/// The shares when the devices get `ratio` of the work, and the workers of each side get equal parts.
/// A ratio strictly between 0 and 1 leaves neither side empty if there are iterations for both.
std::vector<Interval> splitAtRatio(const Workload& workload, const Team& team, double ratio);

/// The devices' share if the workers are as fast as guessed.
double guessRatio(const Team& team);

/// Block sizes that add up to `count`, in proportion to the nodes' speeds.
std::vector<Index> balancedBlocks(Index count, std::span<const double> speeds);

}  // namespace xmp
