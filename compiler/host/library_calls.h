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
  bool announcesItself = false;  ///< If the main thread makes it, so `uses` lacks its buffers.
};

/// Absent for any other call or construction.
std::optional<LibraryCall> libraryCallOf(const clang::ASTContext& context, const clang::Expr* call);

/// Whether it is a non-blocking MPI routine whose buffers the runtime does not hear of.
bool startsUnfollowedRequest(const clang::CallExpr* call);

/// A call of a member function that merely finds its way about a vector, an array or a span.
struct ContainerCall {
  enum class Kind { Element, Data, Size };
  Kind kind;
  Container container;
  const clang::Expr* object;     ///< It may be a pointer.
  const clang::Expr* subscript;  ///< Null: the element may be any.
};
std::optional<ContainerCall> containerCallOf(const clang::Stmt* statement);

/// Whether an object's end frees nothing but, at most, a vector's own elements.
bool endsQuietly(clang::QualType type);
/// Whether a statement deletes an object, or makes one whose end is not so.
bool endsLoudly(const clang::Stmt* statement);

}  // namespace xmp
