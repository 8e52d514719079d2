#pragma once

#include "rewrite/indirect/spelling.h"

namespace xmp::indirect {

/// An inspector and its loop may evaluate a subscript any number of times, so it can have no side effect. If
/// an access has no site, these edits turn `x[*q++]` and `j = column[k++]` into two statements each, and
/// likewise the test in `while (count--)`. Throws Unspellable.
std::vector<Edit> separatedSteps(const Body& body, const Slicer& slicer, const Scheme& scheme,
                                 const Spelling& spelling);

}  // namespace xmp::indirect
