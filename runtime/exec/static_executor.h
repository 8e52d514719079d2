#pragma once

#include "exec/execution.h"

namespace xmp {

/// Runs one tile in shares that are fixed beforehand, which all workers start at once.
class StaticExecutor {
 public:
  /// `shares` are by worker, of all the iterations.
  StaticExecutor(Execution& execution, std::span<const Interval> shares, const Tile& tile);

  /// Whether two memories would write the same bytes, of which only one can have the newest copy.
  bool writesMeet() const;
  /// Returns when the CPU workers are done, and the devices have their commands.
  void run();

 private:
  struct DevicePart {
    size_t worker = 0;
    std::vector<Share> pieces;  ///< Its share, or the interior of that and then its edges.
    bool isDiverted = false;
  };

  Accelerator& deviceOf(const DevicePart& part) const;
  /// Overlaps each remote device's halo transfer with its interior iterations. Returns the CPU workers'
  /// iterations that need not wait for transfers.
  Interval hideSeams();
  void compute(Interval iterations);

  Execution& execution_;
  std::vector<Tile> cpuTiles_;
  Share cpu_;  ///< All of them. It has no footprint while all data is home.
  std::vector<DevicePart> devices_;
};

}  // namespace xmp
