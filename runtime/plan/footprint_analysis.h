#pragma once

#include <set>

#include "balance/team.h"
#include "memory/coherence.h"
#include "memory/lifetimes.h"
#include "plan/tile.h"

namespace xmp {

class Inspection;

/// A tile, with the memory that it uses and the device threads that it can fill.
struct Share {
  Tile tile;
  std::vector<xmp_rt_touch> touches{};
  Footprint footprint{};
  Index across = 1;
  Index down = 1;
  std::vector<xmp_rt_touch> ends{};  ///< The touches of no runs: see Overwrite::addEndsTo().
};

/// Renumbers some of a request's iterations from the order of their indices to that of the serial loop, or
/// back.
inline Interval inSerialOrder(const xmp_rt_launch& request, Interval iterations) {
  const Index count = Iterations(request).count();
  return request.step > 0 ? iterations : Interval{count - iterations.end, count - iterations.begin};
}

/// The number of an array whose subscript wraps to an element that no shadow holds, or -1.
int misfitArray(const xmp_rt_launch& request);
/// The same for any element that the node may not hold, if the kernel is one of xmp_rt_run_if_held's.
int arrayNotHeld(const xmp_rt_launch& request, Coherence& memory);

/// Tells which bytes any tile of one launch may use, by running the footprint function of its kernel.
class FootprintAnalysis {
 public:
  /// The arguments must outlive it. A general kernel has an inspection in place of that function.
  FootprintAnalysis(Residency& residency, const xmp_rt_launch& request,
                    const Inspection* inspection = nullptr);

  bool isInspected() const { return inspection_ != nullptr; }
  const char* nameOf(int array) const { return arrays_[array].label->name; }

  /// From now on, loop bounds that are in memory, such as a sparse matrix's row starts, are read. The next
  /// share must be of all the iterations: it may wait for those bounds to come home, and later ones then
  /// need not.
  void readBounds() { readsBounds_ = true; }
  /// Whether footprints leave out the arrays that are updated atomically.
  void setUpdatesAside(bool areAside) { hidesUpdates_ = areAside; }
  /// From now on, runs with small gaps count as one, which is far quicker to compare.
  void coarsen() { isCoarse_ = true; }
  /// Whether a footprint's writes may reach loop bounds that have been read. Reading them again may then
  /// wait.
  bool writesBounds(const Footprint& footprint) const;
  /// As arraysOverlap(), but a subscript from data stays within its pointer's block.
  bool mayOverlap(const Footprint& footprint) const;
  Share shareOf(Tile tile) const;
  bool isIndirect() const { return !indirect_.empty(); }
  /// The records of an array that some iterations use. Absent unless an inspector has listed them.
  std::optional<Selection> selectionOf(int array, Interval iterations) const;
  /// Given the share of all the iterations, cuts it and all later ones down to the memory that each pointer
  /// can reach.
  void confine(Share& whole);
  /// The launch uses only these bytes through a pointer, and uses both their ends.
  void limit(int array, Interval bytes);
  /// False if that memory is not known to be one object.
  bool isConfined(int array) const { return reaches_[array].isOneObject; }
  /// `whole` is the share of all the iterations, whose footprint has been covered.
  LoopShape shapeOf(const Share& whole, double secondsPerByte) const;
  /// What devices need room for, given the footprint of all the iterations.
  std::vector<Residency::Object> objectsOf(const Footprint& footprint) const;

 private:
  void cutToExtent(Run& run) const;
  void cutDown(Footprint& footprint) const;
  /// Keeps of an indirect loop's arrays only what its inspector has seen the share use.
  void followInspector(Share& share) const;
  xmp_rt_range scan(int array, xmp_rt_range offsets, Index stride, xmp_rt_type type) const;

  Residency& residency_;
  const xmp_rt_launch& request_;
  const Inspection* inspection_;
  std::span<const xmp_rt_memory> arrays_;
  std::map<int, xmp_rt_memory> indirect_;  ///< By array: the objects of an indirect loop.
  std::set<int> measured_;
  std::vector<ArrayBounds> bounds_;
  std::vector<Reach> reaches_;
  mutable std::vector<Interval> scanned_;  ///< By array.
  bool readsBounds_ = false;
  bool hidesUpdates_ = false;
  bool isCoarse_ = false;
};

}  // namespace xmp
