#pragma once

#include "host/source.h"
#include "sema/program.h"

namespace xmp {

/// The pointer variables that only ever hold what this file's own calls of malloc and its like have returned.
/// Once those calls report their blocks, the runtime knows the extent behind each such pointer.
class HeapPointers {
 public:
  HeapPointers(const Program& program, Source& source);

  bool has(const clang::VarDecl* variable) const { return sources_.contains(variable); }
  /// Makes the calls that a variable's values come from report their blocks.
  void track(const clang::VarDecl* variable);

 private:
  void note(const clang::VarDecl* variable, const clang::Expr* value);

  const Program& program_;
  Source& source_;
  std::map<const clang::VarDecl*, std::vector<const clang::Expr*>>
      sources_;  ///< Calls, and other such variables.
  std::set<const clang::VarDecl*> barred_, tracked_;
};

}  // namespace xmp
