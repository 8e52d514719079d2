#pragma once

#include "host/editor.h"
#include "sema/mapping.h"

namespace xmp {

/// Turns the global subscripts of host code into the numbers under which this node stores the elements. That
/// takes a count in a cyclic dimension, and a test wherever the node may not hold the element.
class StoredSubscripts {
 public:
  StoredSubscripts(const Program& program, const Mapping& mapping, host::Editor& editor, bool isChecked);

  /// Must precede the rewriting of a function's body, or of an initialiser.
  void enter(const clang::Stmt* code);
  /// `expr` is the array with some or all of its own subscripts.
  void rewrite(const DistributedArray& array, const clang::Expr* expr);

 private:
  /// One of the enumerators that xmp_rt_held takes.
  host::Int purposeOf(const DistributedArray& array, const clang::Expr* expr) const;
  /// A call whose Hole is the subscript. Null if the subscript serves as it is.
  host::Code callFor(const DistributedArray& array, size_t axis, const clang::ArraySubscriptExpr* element,
                     const host::Int& purpose);

  const clang::ASTContext& context_;
  const Mapping& mapping_;
  host::Editor& editor_;
  bool isChecked_;
  std::set<const clang::Expr*> addressed_, lent_;
  std::vector<const clang::Expr*> written_;
  std::set<clang::SourceLocation> rewritten_;
};

}  // namespace xmp
