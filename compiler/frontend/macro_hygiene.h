#pragma once

#include "frontend/respelling.h"

namespace xmp {

/// Renames the user's macros that would replace a keyword, a member or an attribute in `generated`, the text
/// that is to be put among the user's. The macros whose text holds their uses are written out first.
void renameCapturingMacros(clang::Preprocessor& preprocessor, const Recording& recording,
                           const std::string& generated, Respelling& respelling);

}  // namespace xmp
