#pragma once

#include "host/unit.h"

namespace xmp {

using Functions = std::set<const clang::FunctionDecl*>;
using Code = std::vector<const clang::Stmt*>;

/// The variables and fields whose addresses the file passes on, other than to library functions.
class Escapes {
 public:
  explicit Escapes(const Unit& unit);
  bool has(const clang::ValueDecl* declaration) const { return escaped_.contains(declaration); }

 private:
  void visit(const clang::Stmt* statement, bool isContained);

  const Unit& unit_;
  std::set<const clang::ValueDecl*> escaped_;
};

/// The scalars that some host code, with the functions that it calls, may change.
class Changes {
 public:
  /// `opaque` functions are not entered.
  Changes(const Unit& unit, const Escapes& escapes, const Functions& opaque, const Code& code);

  /// Whether a variable or a field keeps its value throughout.
  bool spares(const clang::ValueDecl* declaration) const {
    return !stepped_.contains(declaration) && keepsObject(declaration);
  }
  /// Whether a pointer is at most moved by arithmetic.
  bool keepsObject(const clang::ValueDecl* declaration) const;
  /// Whether the code may run on other threads.
  bool isConcurrent() const { return isConcurrent_; }

 private:
  void visit(const clang::Stmt* statement);
  void visitCall(const clang::CallExpr* call);
  void write(const clang::Expr* lvalue, bool isStep);

  const Unit& unit_;
  const Escapes& escapes_;
  const Functions& opaque_;
  Functions entered_;
  std::set<const clang::ValueDecl*> replaced_, stepped_;
  std::vector<clang::QualType> throughSubscripts_, throughPointers_;
  bool writesRecords_ = false;
  bool callsUnseen_ = false;
  bool isConcurrent_ = false;
};

}  // namespace xmp
