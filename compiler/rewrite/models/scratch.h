#pragma once

#include "rewrite/models/surroundings.h"

namespace xmp::models {

/// How many rows a pointer parameter leads to, if every caller passes a local array of its own that only
/// serves as scratch space in work-sharing loops.
std::optional<long> scratchRowsOf(const File& file, const clang::FunctionDecl* function,
                                  const clang::VarDecl* variable);

}  // namespace xmp::models
