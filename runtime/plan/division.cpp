#include "plan/division.h"

namespace xmp {

Division::Division(const FootprintAnalysis& footprints, bool isDeviceResident, const Team& team,
                   std::span<const Interval> shares, const Tile& tile) {
  Tile all{{}, tile.windows};
  for (size_t worker = 0; worker < shares.size(); ++worker) {
    const Tile part{shares[worker].intersect(tile.iterations), tile.windows};
    if (part.iterations.empty()) continue;
    if (team[worker].isDevice()) {
      devices.push_back({static_cast<size_t>(team[worker].device), footprints.shareOf(part)});
      continue;
    }
    cpuTiles.resize(worker + 1);
    cpuTiles.back() = part;
    all.iterations = all.iterations.hull(part.iterations);
  }
  cpu = !devices.empty() || isDeviceResident ? footprints.shareOf(all) : Share{std::move(all)};
}

bool Division::writesMeet() const {
  if (devices.empty()) return false;
  Footprint earlier = cpu.footprint;
  for (const auto& [device, share] : devices) {
    if (xmp::writesMeet(earlier, share.footprint)) return true;
    earlier.insert(earlier.end(), share.footprint.begin(), share.footprint.end());
  }
  return false;
}

}  // namespace xmp
