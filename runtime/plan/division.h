#pragma once

#include "plan/footprint_analysis.h"

namespace xmp {

/// One tile of a launch, divided among the workers of a team.
struct Division {
  /// `shares` are by worker, of all the iterations. The CPU workers get no footprint while all data is home.
  Division(const FootprintAnalysis& footprints, bool isDeviceResident, const Team& team,
           std::span<const Interval> shares, const Tile& tile);

  /// Whether two memories would write the same bytes, of which only one can have the newest copy.
  bool writesMeet() const;
  bool spansMemories() const { return devices.size() + (cpu.tile.iterations.empty() ? 0 : 1) > 1; }

  struct DeviceShare {
    size_t device = 0;
    Share share;
  };
  std::vector<Tile> cpuTiles;  ///< By worker.
  Share cpu;                   ///< All of them.
  std::vector<DeviceShare> devices;
};

}  // namespace xmp
