#pragma once

#include <optional>
#include <span>

#include "base/reduction.h"

namespace xmp {

/// How an owner takes back a record that another node has been given, and may have changed.
struct RecordMerge {
  Index bytes = 0;
  xmp_rt_type type = XMP_RT_TYPES;      ///< Of what is written, if that has one.
  std::optional<xmp_rt_operator> op{};  ///< Of the updates, if there are any.
  bool isAssigned = false;              ///< What is written does not depend on what was there.

  /// Gives `own` the changes from `before` to `after`. False if another node has changed the same part, and
  /// the result would depend on their order.
  bool apply(char* own, const char* before, const char* after) const;
};

/// Gives `own` a record that another node has assigned whole. False if it has been given another value since
/// it was `before`, which is then made to differ from it for the next node's turn.
bool overwriteRecord(std::span<char> own, char* before, const char* assigned);

}  // namespace xmp
