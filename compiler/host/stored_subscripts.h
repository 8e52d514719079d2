#pragma once

#include "host/mapping.h"

namespace xmp {

/// Turns the global subscripts of host code into the numbers under which this node stores the elements. That
/// takes a count in a cyclic dimension, and a test wherever the node may not hold the element.
class StoredSubscripts {
 public:
  StoredSubscripts(Unit& unit, const Mapping& mapping) : unit_(unit), mapping_(mapping) {}

  /// Must precede the rewriting of a function's body, or of an initialiser.
  void enter(const clang::Stmt* code);
  /// `expr` is the array with some or all of its own subscripts.
  void rewrite(const DistributedArray& array, const clang::Expr* expr);

 private:
  /// One of the enumerators that xmp_rt_held takes.
  const char* purposeOf(const DistributedArray& array, const clang::Expr* expr) const;
  /// The start of a call whose last argument is the subscript. Empty if the subscript serves as it is.
  std::string callFor(const DistributedArray& array, size_t axis, const clang::ArraySubscriptExpr* element,
                      llvm::StringRef purpose);

  Unit& unit_;
  const Mapping& mapping_;
  std::set<const clang::Expr*> addressed_;
  std::vector<const clang::Expr*> written_;
  std::set<clang::SourceLocation> rewritten_;
};

}  // namespace xmp
