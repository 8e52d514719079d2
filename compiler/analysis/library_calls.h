#pragma once

#include "frontend/standard_types.h"

namespace xmp {

/// A call of a library function that touches only what its arguments point to, and only before it returns.
struct LibraryCall {
  struct Use {
    const clang::Expr* pointer = nullptr;
    bool write = false;
    bool isString = false;
    std::vector<const clang::Expr*> factors{};  ///< Of its size in bytes. Empty if that is unknown.
  };
  std::vector<Use> uses;
  std::vector<const clang::Expr*>
      objects;  ///< What it is given by reference, and may write unless that is const.
  const clang::FunctionDecl* comparison = nullptr;  ///< Called with pointers into the first use.
  bool waits = false;                               ///< It reads a clock or meets other nodes.
  bool releases = false;                            ///< It is `free` or `realloc`.
  bool returnsOwnMemory = false;
};

/// Absent for any other call or construction.
std::optional<LibraryCall> libraryCallOf(const clang::ASTContext& context, const clang::Expr* call);

}  // namespace xmp
