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
  Execution& execution_;
  std::vector<Tile> cpuTiles_;
  Share cpu_;  ///< All of them. Not surveyed while all data is home.
  std::vector<std::pair<size_t, Share>> devices_;
};

}  // namespace xmp
