#pragma once

#include "frontend/clang.h"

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
  const clang::FunctionDecl* comparison = nullptr;  ///< Called with pointers into the first use.
  bool waits = false;                               ///< It reads a clock or meets other nodes.
  bool releases = false;                            ///< It is `free` or `realloc`.
  bool returnsOwnMemory = false;
};

/// Absent for any other call.
std::optional<LibraryCall> libraryCallOf(const clang::ASTContext& context, const clang::CallExpr* call);

}  // namespace xmp
