#pragma once

#include <array>
#include <bit>

#include "base/interval.h"

namespace xmp {

/// A device launch, across then down. Threads stride over whatever the groups do not cover.
struct ThreadGrid {
  std::array<Index, 2> threads{};
  std::array<Index, 2> groups{};
  Index groupCount() const { return groups[0] * groups[1]; }
};

/// `groupThreads` is a power of two, and so is `groupWidth`, unless it is 0 and left to this.
inline ThreadGrid planThreadGrid(Index across, Index down, Index groupThreads, Index mostGroups,
                                 Index groupWidth = 0) {
  constexpr Index kMostDown = 65535;  // CUDA's limit.
  const auto wide =
      groupWidth != 0
          ? groupWidth
          : std::min(groupThreads, static_cast<Index>(std::bit_ceil(static_cast<unsigned long>(across))));
  const Index tall = groupThreads / wide;
  const Index groupsAcross = std::clamp<Index>(ceilDiv(across, wide), 1, mostGroups);
  const Index groupsDown =
      std::clamp<Index>(ceilDiv(down, tall), 1, std::min(kMostDown, mostGroups / groupsAcross));
  return {{wide, tall}, {groupsAcross, groupsDown}};
}

/// Each group of a loop that reduces leaves results that must be gathered. So there are never more than this,
/// with `bytes` for each.
inline Index mostReducingGroups(Index bytes) {
  return std::clamp<Index>((1 << 18) / std::max<Index>(bytes, 1), 2048, 8192);
}

/// Groups that stride take equally long, so a last wave that does not fill the device is wasted.
inline Index inWholeWaves(Index groups, Index resident) {
  return groups > resident ? groups / resident * resident : groups;
}

}  // namespace xmp
