#pragma once

#include "frontend/reporter.h"
#include "rewrite/indirect/spelling.h"

/// A distributed array's name alone is the address of the node's part. Yet in a divided loop, `x + i` can
/// only be meant as `&x[i]`, and `x + column[i]` or `((char*)x)[i]` may be meant either way.
namespace xmp::indirect {

/// Turns the first kind into subscripts. Throws Unspellable.
std::vector<Edit> subscriptedOffsets(const Body& body, const Slicer& slicer, const Spelling& spelling);
/// Reports the second kind, and the global subscripts that other pointers to a node's part still take.
void refuseLoadedOffsets(const Body& body, Reporter& reporter);

/// Writes the array for a pointer that the loop declares with it, where that takes a global subscript, as in
/// `row = w[1]; row[i]`. It also writes `w[0]` for `*w`. Throws Unspellable.
std::vector<Edit> namedParts(const Body& body, const Spelling& spelling);

/// Whether a call is like `laplacian(a, i)`, and its parameter is not aligned.
bool passesPartAndIndex(const Body& body, const clang::CallExpr* call, const clang::FunctionDecl* callee);

}  // namespace xmp::indirect
