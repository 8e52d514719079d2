#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// A kernel's body, made ready for a footprint function that reads loop bounds from memory, as in `k < row[i
/// + 1]`.
struct StoredBounds {
  Block body;        ///< Locals that merely name such a load are replaced by it.
  Variables arrays;  ///< Those that the kernel only reads, and that some loop's bounds come from.
  /// For a use whose offsets may take it from one row to another, as in `m[i][j + shift[i]]`: their tables.
  /// Only those are listed that are short enough to read at each launch.
  std::map<const Node*, Variables> offsets{};
};
StoredBounds findStoredBounds(const Block& body);

/// The Ref `row[i]`, if each iteration runs a loop from there to `row[i + 1]`. Otherwise null.
Expr findRowStart(const Block& body);

}  // namespace xmp::ir
