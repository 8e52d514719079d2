#pragma once

#include "sema/nest.h"

namespace xmp {

/// For a plain `max` or `min` with locations: whether the loop's tests let the last of equal terms leave its
/// location, and not the first. Throws UserError if they do not tell.
bool keepsLastTie(const Placed& placed, const std::vector<NestLoop>& nest, const ReductionItem& reduction);

}  // namespace xmp
