#pragma once

#include <span>

#include "base/interval.h"

namespace xmp {

/// Some uses of records, in the order of the loop, and their slots. A use with a negative slot does not
/// count.
struct NotedUses {
  /// For each, `width` numbers: its iteration, counted from 0, and then its counters.
  const Index* numbers = nullptr;
  Index width = 0;
  std::span<const int> slots;
};

}  // namespace xmp
