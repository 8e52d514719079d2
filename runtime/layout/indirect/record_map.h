// Keys, slots and owners of an array's records, as include/xmpdev/indirect.h defines them.
#pragma once

#include <array>
#include <span>

#include "layout/array_layout.h"

namespace xmp {

/// The inverse of xmp_rt_folded.
inline Index unfolded(Index number) { return number % 2 == 0 ? number / 2 : -(number / 2) - 1; }

/// An array as one node sees it. Nothing here takes time or memory for the other nodes.
class RecordMap {
 public:
  /// The layout must outlive it. The first `axes` dimensions select a record.
  RecordMap(const ArrayLayout& layout, int axes, int rank);

  int axes() const { return static_cast<int>(axes_.size()); }
  const xmp_rt_axis& axis(int number) const { return axes_[number]; }
  /// How many records the node stores, shadows included.
  Index stored() const { return stored_; }
  /// How many of the array's elements one holds.
  Index elements() const { return elements_; }

  /// The first slot of `span` records. Negative unless the node stores them all, in a row.
  Index ownSlot(const Index* subscripts, Index span = 1) const {
    const Index first = slotOf(subscripts, 0);
    return span == 1 || first < 0 ? first : xmp_rt_own_span(first, slotOf(subscripts, span - 1), span);
  }
  /// The same for many single records, if that is quick. False unless it has found them all.
  bool findOwnSlots(const Index* subscripts, std::span<int> slots) const;
  /// Negative, as xmp_rt_key is, if one of `span` records lies outside the array.
  Index keyOf(const Index* subscripts, Index span = 1) const;
  std::array<Index, XMP_RT_MAX_RANK> subscriptsOf(Index key) const;
  /// Of the nodes that hold a replica, the one that is in line with this one.
  int ownerOf(Index key) const;

 private:
  Index slotOf(const Index* subscripts, Index further) const {
    Index slot = 0;
    for (const xmp_rt_axis& axis : axes_) {
      const auto [start, period, phase, width] = axis.cycle;
      const Index index = *subscripts++ + (&axis == &axes_.back() ? further : 0);
      slot = xmp_rt_own_slot(slot, period != 0 ? xmp_rt_own_turn(index, start, period, phase, width) : index,
                             axis.lower, axis.held);
    }
    return slot;
  }

  const ArrayLayout* layout_;
  std::vector<xmp_rt_axis> axes_;
  mutable std::vector<int> coordinates_;  ///< The node's, apart from those that ownerOf() sets.
  Index stored_ = 1, elements_ = 1;
};

}  // namespace xmp
