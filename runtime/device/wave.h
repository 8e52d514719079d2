#pragma once

#include "device/execution.h"

namespace xmp {

/// The workers' shares of one tile, which they all start at once.
class Wave {
 public:
  /// `shares` are by worker, of all the iterations.
  Wave(Execution& execution, std::span<const Interval> shares, const Tile& tile);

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
  /// Lets the seams of remote devices travel while the interiors run. Returns the CPU workers' iterations
  /// that need not wait for transfers.
  Interval hideSeams();
  void compute(Interval iterations);

  Execution& execution_;
  std::vector<Tile> cpuTiles_;
  Share cpu_;  ///< All of them. Not surveyed while all data is home.
  std::vector<DevicePart> devices_;
};

}  // namespace xmp
