#pragma once

#include "sema/program.h"

namespace xmp {

using Functions = std::set<const clang::FunctionDecl*>;
using Statements = std::vector<const clang::Stmt*>;

/// The objects to which a statement binds references, or of which it calls member functions.
std::vector<const clang::Expr*> boundBy(const clang::Stmt* statement);

/// The variables and fields whose addresses the file passes on, other than to library functions.
class Escapes {
 public:
  explicit Escapes(const Program& program);
  bool has(const clang::ValueDecl* declaration) const { return escaped_.contains(declaration); }

 private:
  void visit(const clang::Stmt* statement, bool isContained);
  void add(const clang::Expr* lvalue);

  const Program& program_;
  std::set<const clang::ValueDecl*> escaped_;
};

/// What a call or a construction runs, if that is the user's and is visible. Null for any other.
const clang::FunctionDecl* visibleTarget(const clang::ASTContext& context, const clang::Expr* call);
/// Whether it merely copies bytes, as a struct's assignment does in C.
bool isTrivialCall(const clang::Expr* call);
/// A function's body, after a constructor's initialisers.
Statements codeOf(const clang::FunctionDecl* function);

/// The scalars that some host code, with the functions that it calls, may change.
class Changes {
 public:
  /// `opaque` functions are not entered.
  Changes(const Program& program, const Escapes& escapes, const Functions& opaque, const Statements& code);

  /// Whether a variable or a field keeps its value throughout.
  bool spares(const clang::ValueDecl* declaration) const {
    return !stepped_.contains(declaration) && keepsObject(declaration);
  }
  /// Whether a pointer is at most moved by arithmetic.
  bool keepsObject(const clang::ValueDecl* declaration) const;
  /// Whether every vector and span keeps its elements where they are.
  bool sparesContainers() const { return !callsUnseen_ && !movesContainers_; }
  /// Whether the code may run on other threads.
  bool isConcurrent() const { return isConcurrent_; }

 private:
  void visit(const clang::Stmt* statement);
  void visitCall(const clang::Expr* call);
  void write(const clang::Expr* lvalue, bool isStep);

  const Program& program_;
  const Escapes& escapes_;
  const Functions& opaque_;
  Functions entered_;
  std::set<const clang::ValueDecl*> replaced_, stepped_;
  std::vector<clang::QualType> throughSubscripts_, throughPointers_;
  bool writesRecords_ = false;
  bool movesContainers_ = false;
  bool callsUnseen_ = false;
  bool isConcurrent_ = false;
};

}  // namespace xmp
