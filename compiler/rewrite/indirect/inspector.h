#pragma once

#include "rewrite/indirect/spelling.h"

namespace xmp::indirect {

/// The statements that tell the runtime what the inspector depends on, and run it if that has changed: a copy
/// of the loop for each level, cut down to its slices. Throws Unspellable.
std::string inspectorOf(const Body& body, const Scheme& scheme, const Spelling& spelling);

}  // namespace xmp::indirect
