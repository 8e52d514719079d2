#pragma once

#include "balance/team.h"
#include "device/reach.h"
#include "device/residency.h"
#include "device/tile.h"

namespace xmp {

/// A tile, with the memory that it uses and the device threads that it can fill.
struct Share {
  Tile tile;
  std::vector<xmp_rt_touch> touches{};
  Footprint footprint{};
  Index across = 1;
  Index down = 1;
  std::vector<xmp_rt_touch> ends{};  ///< The touches of no runs: see Overwrite::addEndsTo().
};

/// Bounds the integers that start `stride` apart at these addresses.
xmp_rt_range extremesOf(Interval starts, Index stride, xmp_rt_type type);

/// Runs a kernel's survey for one request.
class Surveyor {
 public:
  /// `request` must outlive it.
  Surveyor(Residency& residency, const xmp_rt_launch& request);

  /// From now on, loop bounds that are in memory, such as a sparse matrix's row starts, are read. The next
  /// survey must be of all the iterations: it may wait for those bounds to come home, and later ones then
  /// need not.
  void readBounds() { readsBounds_ = true; }
  /// From now on, footprints leave out the arrays that are updated atomically.
  void setUpdatesAside() { hidesUpdates_ = true; }
  Share survey(Tile tile) const;
  /// Given the survey of all the iterations, cuts it and all later ones down to the memory that each pointer
  /// can reach.
  void confine(Share& whole);
  /// False if that memory is not known to be one object.
  bool isConfined(int array) const { return reaches_[array].isOneObject; }
  /// `whole` is the survey of all the iterations, whose footprint has been covered.
  LoopShape shapeOf(const Share& whole, double secondsPerByte) const;
  /// What devices need room for, given the footprint of all the iterations.
  std::vector<Residency::Object> objectsOf(const Footprint& footprint) const;

 private:
  void cutDown(Footprint& footprint) const;
  xmp_rt_range scan(int array, xmp_rt_range offsets, Index stride, xmp_rt_type type) const;

  Residency& residency_;
  const xmp_rt_launch& request_;
  std::vector<ArrayBounds> bounds_;
  std::vector<Reach> reaches_;
  bool readsBounds_ = false;
  bool hidesUpdates_ = false;
};

}  // namespace xmp
