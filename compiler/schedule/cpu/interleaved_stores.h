#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// Stores that together fill the few elements by which each iteration moves on, as the parts of a complex
/// number do. Lanes can shuffle their values, and store whole vectors.
struct InterleavedStores {
  static constexpr long kMost = 4;
  std::vector<const Stmt*> members;  ///< In the order of their addresses.
  const Stmt* last = nullptr;        ///< All can wait until this one.
};

/// The group that the first of these statements starts. `others` are the variables that vary with the index.
std::optional<InterleavedStores> interleavedStoresFrom(Statements statements, const Variable* index,
                                                       const Variables& others, bool mayOverlap);

}  // namespace xmp::ir
