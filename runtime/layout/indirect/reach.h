#pragma once

#include <array>
#include <bit>

#include "layout/indirect/notes.h"

namespace xmp {

/// Which slots the iterations of a loop use, for a few hundred stretches of iterations. So a device gets only
/// what its share reads, and iterations that need no ghost can run first.
class SlotReach {
 public:
  /// Ghosts have the slots from `stored` on.
  explicit SlotReach(Index stored)
      : stored_(stored), granuleBits_(std::bit_width(static_cast<size_t>(stored / kGranules))) {}

  /// Each use reaches `span` slots.
  void add(const NotedUses& uses, Index span);
  /// Must follow the last add().
  void close();

  /// Covers the slots of some iterations. The intervals may overlap.
  std::vector<Interval> of(Interval iterations) const;
  /// Covers the iterations that use a ghost.
  std::vector<Interval> withGhosts() const;

 private:
  static constexpr Index kGranules = 256;
  struct Bounds {
    Index low = Index{1} << 62, high = 0;
  };

  void widen(Interval slots) {
    Bounds& granule = open_[slots.begin < stored_ ? slots.begin >> granuleBits_ : kGranules];
    if (slots.begin < granule.low) granule.low = slots.begin;
    if (slots.end > granule.high) granule.high = slots.end;
  }
  void moveTo(Index iteration);

  Index stored_;
  int granuleBits_;
  int stretchBits_ = 3;
  Index openEnd_ = Index{1} << stretchBits_;  ///< The iteration after the open stretch.
  std::vector<std::vector<Interval>> stretches_;
  std::array<Bounds, kGranules + 1> open_{};  ///< Of the next stretch. The last is for ghosts.
};

}  // namespace xmp
