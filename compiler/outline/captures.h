#pragma once

#include "general/markers.h"
#include "sema/loop.h"

namespace xmp::outline {

/// A loop that is to become a general kernel, and what its body takes from outside.
struct OutlinedLoop {
  const Loop& loop;
  general::Outline outline;
  std::vector<const clang::ValueDecl*> variables{};  ///< As in the outline. Null stands for `this`.
  std::vector<clang::QualType> types{};              ///< The same.
  /// Those that are declared outside the body, and the expressions that give their sizes.
  std::vector<const clang::VariableArrayType*> arrayTypes{};
};

/// Throws NotAKernel. The outline lacks its symbol and its devices.
OutlinedLoop capturesOf(const Program& program, const Mapping& mapping, const Loop& loop,
                        const std::function<bool(const clang::VarDecl*)>& mayBeReadLater);

/// Whether code names a distributed array, whose subscripts only affine kernels and host code can translate.
const clang::Expr* findDistributed(const Mapping& mapping, const clang::Stmt* code);

}  // namespace xmp::outline
