#pragma once

#include <list>

#include "layout/move_plan.h"
#include "pgas/mapping/array.h"

namespace xmp {

/// One side of a gmove, in this node's memory.
struct Operand : MoveSide {
  Index address = 0;
  Index elementBytes = 0;
  size_t key = 0;  ///< In the window.

  Pattern patternOn(int rank, const Move& move, Index start) const {
    return patternOf(layout.stored(rank), move, elementBytes, start);
  }
  bool isElement() const { return std::ranges::none_of(slices, &Slice::isSection); }
  bool operator==(const Operand&) const = default;
};

/// All of an array with this layout, at an address.
Operand wholeOf(const ArrayLayout& layout, Index elementBytes, Index address);
inline Operand wholeOf(const Array& array) {
  return wholeOf(array.layout, array.elementBytes, array.addresses().begin);
}
inline Operand sectionOf(const Array& array, std::vector<Slice> slices) {
  return {{array.layout, std::move(slices)}, array.addresses().begin, array.elementBytes};
}
/// Checks a section of a dimension, and fills in what is absent. `extent` is negative if unknown.
xmp_rt_triplet tripletOf(const xmp_rt_site* site, Index extent, Index first, Index count, Index step);
/// Ends the job unless two sections have as many elements.
void requireConforming(const xmp_rt_site& site, Index count, Index other);
/// Whether no other nodes hold any of its elements.
bool isHeldWithin(const Operand& operand, const NodeSet& nodes);

/// Assignments between any two mappings. All executing nodes must make each of them.
class Moves {
 public:
  Moves(Coherence& memory, ExecutingSet& executing, Collectives& collectives,
        const std::optional<Checker>& checker)
      : memory_(memory), executing_(executing), collectives_(collectives), checker_(checker) {}

  void gmove(const xmp_rt_site* site, const xmp_rt_section* to, const xmp_rt_section* from,
             Index elementBytes, int mode, Index async);
  /// A gmove that no directive asks for. `label` is for the report, and may be null.
  void move(const xmp_rt_site* site, const Operand& target, const Operand& source, const xmp_rt_label* label);

 private:
  struct KeptPlan {
    Operand target, source;
    const NodeSet* executing;
    bool isAsync;
    std::shared_ptr<Exchange> exchange;
  };
  std::shared_ptr<Exchange> keptExchange(const xmp_rt_site* site, const Operand& target,
                                         const Operand& source, const NodeSet& executing, bool isAsync);
  /// A gmove whose source (XMP_RT_IN) or target (XMP_RT_OUT) is on nodes that take no part.
  void moveOneSided(const xmp_rt_site* site, const Operand& target, const Operand& source, int mode);

  Coherence& memory_;
  ExecutingSet& executing_;
  Collectives& collectives_;
  const std::optional<Checker>& checker_;
  std::map<const xmp_rt_site*, std::list<KeptPlan>> plans_;
};

}  // namespace xmp
