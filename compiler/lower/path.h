#pragma once

#include "host/values.h"

namespace xmp {

/// How the source reaches an object from outside a loop, as in `domain->m_x`. The report goes by this.
class Path {
 public:
  /// That of `*this`, whose members go by their own names.
  Path() = default;
  explicit Path(const clang::NamedDecl* variable)
      : declaration_(variable), text_(nameOf(variable)), name_(text_), isReferred_(isReference(variable)) {}

  /// Whether it starts at a reference.
  bool isReferred() const { return isReferred_; }
  Path pointee() const;
  /// Of a member of a `holder`. The insides of the library's classes go by their holder's name, as does the
  /// member that a wrapper's `operator[]` or `operator()` stands for.
  Path member(clang::QualType holder, const clang::FieldDecl* field) const;
  /// `*this` has no name, and takes that of `otherwise`.
  host::Label label(const clang::NamedDecl* otherwise) const;

 private:
  static bool isReference(const clang::NamedDecl* named) {
    const auto* variable = dyn_cast<clang::VarDecl>(named);
    return variable != nullptr && variable->getType()->isReferenceType();
  }

  const clang::NamedDecl* declaration_ = nullptr;  ///< What `name_` ends in.
  std::string text_;
  std::string name_;  ///< The text, without the members of wrappers at its end.
  bool isPointee_ = false;
  bool isReferred_ = false;
};

/// Whether a member is private to a class of the standard library.
bool isLibraryInternal(const clang::FieldDecl* field);

}  // namespace xmp
