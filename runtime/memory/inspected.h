#pragma once

#include <optional>

#include "memory/records/list.h"

namespace xmp {

/// What the inspector of an indirect loop tells the loop's launch. Iterations count from 0 in the order of
/// the serial loop, which has `count` of them on this node.
class InspectedLoop {
 public:
  virtual ~InspectedLoop() = default;

  /// All the memory behind one of the pointers that the compiler has made for the loop. Absent for any other.
  virtual std::optional<xmp_rt_memory> objectOf(const xmp_rt_memory& pointer) const = 0;
  /// The bytes that some iterations use through such a pointer. Absent if that is not known.
  virtual std::optional<std::vector<Interval>> reachOf(Index pointer, Interval iterations, Index count) = 0;
  /// The same, record by record.
  virtual std::optional<Selection> selectionOf(Index pointer, Interval iterations, Index count) = 0;

  /// Whether ghosts are still on their way.
  virtual bool isAwaited() const = 0;
  /// Covers the iterations that need them.
  virtual std::vector<Interval> awaiting(Index count) const = 0;
  /// Waits for them, if some are to lie among these bytes.
  virtual void await(Interval bytes) = 0;
  /// Serves the nodes that have had to inspect the loop again. It must precede any other collective.
  virtual void settle() = 0;
};

}  // namespace xmp
