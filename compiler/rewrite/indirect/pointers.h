#pragma once

#include "rewrite/indirect/spelling.h"

namespace xmp::indirect {

/// The pointers that start at an indirect access and reach nobody knows how far, as `q = &x[n * column[i]]`
/// does under `q[c]`. Other nodes' elements do not lie side by side, so these must become subscripts.
class RoamingPointers {
 public:
  RoamingPointers(const Body& body, const Slicer& slicer);

  /// Whether one is among a call's arguments. It can become a subscript once the call is written out.
  bool arePassedTo(const clang::Stmt* call) const { return calls_.contains(call); }
  /// Turns the pointers of one array into integers, and `q[c]` into `x[q + c]`. Throws Unspellable.
  std::vector<Edit> asSubscripts(const Spelling& spelling) const;

 private:
  /// The expressions and variables among which such a pointer is copied or compared.
  struct Family {
    const Access* first = nullptr;
    std::set<const clang::Expr*> values{};
    llvm::SetVector<const clang::VarDecl*> variables{};
    bool isClosed = true;  ///< None of them holds anything else, or is used in another way.
  };

  void add(Family& family, const clang::Expr* value);
  void add(Family& family, const clang::VarDecl* variable);
  void addSources(Family& family, const clang::Expr* value);
  void addUser(Family& family, const clang::Expr* value);
  bool keepsItsMeaning(const Family& family) const;

  const Body& body_;
  const Slicer& slicer_;
  std::optional<Family> closed_;
  std::set<const clang::Stmt*> calls_;
};

}  // namespace xmp::indirect
