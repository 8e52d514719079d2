#pragma once

#include "frontend/token_text.h"

namespace xmp {

/// The `on` clause of an `array` directive, paired with the sections of its assignment.
struct SectionPairing {
  Reference on;  ///< With all its subscripts.
  /// For each triplet of a section, the range of `on` that goes with it. Absent: each node runs all of it.
  std::vector<std::optional<size_t>> ranges;
};

/// A triplet goes with the template dimension that its own is aligned with. The others pair up in order.
/// Throws UserError.
SectionPairing pairWithTemplate(const clang::Preprocessor& preprocessor, const Recording& recording,
                                const TokenText& text, const SectionAssignment& assignment, Reference on);

}  // namespace xmp
