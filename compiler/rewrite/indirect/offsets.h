#pragma once

#include "frontend/reporter.h"
#include "rewrite/indirect/spelling.h"

/// A distributed array's name alone is the address of the node's part. Yet in a divided loop, `x + i` can
/// only be meant as `&x[i]`, and `x + column[i]` or `((char*)x)[i]` may be meant either way.
namespace xmp::indirect {

/// Turns the first kind into subscripts. Throws Unspellable.
std::vector<Edit> subscriptedOffsets(const Body& body, const Slicer& slicer, const Spelling& spelling);
/// Reports the second kind.
void refuseLoadedOffsets(const Body& body, Reporter& reporter);

}  // namespace xmp::indirect
