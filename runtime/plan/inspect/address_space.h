#pragma once

#include "memory/residency.h"

namespace xmp {

/// Tells what lies at any address, even one that is no valid pointer. It must not outlive a launch.
class AddressSpace {
 public:
  explicit AddressSpace(Residency& memory);

  /// The block or the variable that holds an address. Empty if none is known to.
  Interval objectAt(Index address);
  /// The same for a pointer, which may stand just outside its object.
  Interval objectOf(Index pointer);
  /// The program's objects among some bytes, unless those have very wide gaps.
  std::vector<Interval> objectsFrom(Interval bytes);
  /// The block that a pointer stands just before, as in old codes that subscript from 1.
  static Interval blockAfter(Index pointer);
  /// Whether an address is in the allocator's main arena, all of whose live blocks are known.
  bool isInKnownHeap(Index address) const;
  /// Those of the bytes, which lie in no known object, that can be read.
  Interval readablePartOf(Interval bytes, Index near);
  /// All that may be reached from such an address. Absent if nothing bounds that.
  std::optional<Interval> regionAround(Index address);
  /// Whether what the functions above once gave is still there.
  bool stillHas(Interval bytes, bool isObject);

  Residency& residency;

 private:
  Index heapStart_;  ///< Found before any walk, in which the block that finds it would not be noted.
  Interval stack_;
  Interval last_;
  std::vector<Interval> readable_;
};

}  // namespace xmp
