#pragma once

#include "ir/walk.h"

namespace xmp::ir {

/// When a slice runs, which decides what it finds in the Memory that its kernel writes.
enum class SliceTime { Before, After };

/// The statements that `isWanted` picks, with all that they need. Absent if they would not read what they do
/// in the whole body. The iterations of independent loops are taken not to share what they write.
std::optional<Block> sliceOf(const Block& body, SliceTime time,
                             const std::function<bool(const Stmt&)>& isWanted);

}  // namespace xmp::ir
