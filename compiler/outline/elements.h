#pragma once

#include "sema/mapping.h"

namespace xmp::outline {

/// A distributed array's element, as code names it.
struct Element {
  const DistributedArray* array = nullptr;
  const clang::Expr* whole = nullptr;
  Subscripted use;
};

/// Absent unless an expression has a subscript for each dimension of a distributed array.
std::optional<Element> elementOf(const Mapping& mapping, const clang::Stmt* expr);
/// The elements in a loop's body. Throws NotAKernel unless a general kernel can translate every use of a
/// distributed array there.
std::vector<Element> elementsIn(const Mapping& mapping, const Placed& placed);
/// A name of a distributed array, or null.
const clang::Expr* findDistributed(const Mapping& mapping, const clang::Stmt* code);

}  // namespace xmp::outline
