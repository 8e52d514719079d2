#pragma once

#include <array>
#include <span>

#include "base/interval.h"

namespace xmp {

/// Cuts each worker's share in three, for them to run one after another. The first parts have none of the
/// iterations that are `awaiting` ghosts, and run while those travel. All shares are cut at the same
/// fractions, so that no worker waits long for another.
std::array<std::vector<Interval>, 3> phasesAround(std::span<const Interval> shares,
                                                  const std::vector<Interval>& awaiting);

}  // namespace xmp
