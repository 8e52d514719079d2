#pragma once

#include <cstdint>

#include "layout/indirect/notes.h"

namespace xmp {

/// Which iterations of a loop use each slot of an array, in 16 bytes for each. That gives a share's records
/// without going through its indices again.
class SlotUsers {
 public:
  static constexpr Index kMostIterations = UINT32_MAX;

  /// Each use reaches `span` slots.
  void add(const NotedUses& uses, Index span);
  /// Appends those of some slots that the iterations use. If those are neither the first nor the last of the
  /// loop, it may add slots that nearby iterations use.
  void list(Interval slots, Interval iterations, std::vector<int>& used) const;

 private:
  struct Users {
    uint32_t first = UINT32_MAX, last = 0;
    uint64_t stretches =
        0;  ///< A bit for each of at least 32 equal stretches of the iterations up to `last`.

    int stretchBits() const { return std::max<int>(std::bit_width(last), 6) - 6; }
    void add(uint32_t iteration);
  };

  std::vector<Users> users_;  ///< By slot.
};

}  // namespace xmp
