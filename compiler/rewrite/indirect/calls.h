#pragma once

#include "rewrite/indirect/pointers.h"

namespace xmp::indirect {

/// Goes before a function whose calls may all be written out.
inline constexpr const char* kUnused = "__attribute__((__unused__)) ";

/// An inspector sees only the text of its loop. These edits write out there the calls that hide an indirect
/// access or an index array that one reads, or that take a roaming pointer, or a node's part and an index.
/// Calls within them are left for the next round. Throws Unspellable.
std::vector<Edit> writtenOutCalls(const Body& body, const Slicer& slicer, const Scheme& scheme,
                                  const RoamingPointers& pointers, const Spelling& spelling);

}  // namespace xmp::indirect
