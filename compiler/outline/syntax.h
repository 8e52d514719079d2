#pragma once

#include "frontend/clang.h"

namespace xmp::outline {

/// Makes nodes of Clang's tree without Sema, and changes the user's for a while.
class Syntax {
 public:
  explicit Syntax(clang::ASTContext& ast) : context(ast) {}
  ~Syntax() { undoTo(0); }
  Syntax(const Syntax&) = delete;
  Syntax& operator=(const Syntax&) = delete;

  clang::Expr* number(long value) const;
  clang::Expr* converted(const clang::Expr* value, clang::QualType type) const;
  clang::Expr* addressOf(const clang::Expr* object) const;
  clang::Expr* sizeOf(clang::QualType type) const;
  clang::Expr* nameOf(const clang::ValueDecl* declaration, clang::QualType type,
                      clang::SourceLocation where = {}) const;
  /// A call of a function whose symbol starts with `marker`.
  clang::Expr* call(const char* marker, clang::QualType result, llvm::ArrayRef<clang::Expr*> arguments,
                    clang::SourceLocation where = {});
  /// At file scope. It has no body yet.
  clang::FunctionDecl* function(const std::string& symbol, clang::QualType result,
                                llvm::ArrayRef<clang::QualType> parameters,
                                clang::SourceLocation where) const;

  /// Calls `visit` with each child in some code, parents first, but not within a lambda's body. Where that
  /// gives a statement, the statement takes the child's place.
  void replaceIn(const clang::Stmt* code, const std::function<clang::Stmt*(clang::Stmt*)>& visit);
  size_t changes() const { return replaced_.size(); }
  void undoTo(size_t count);

  clang::ASTContext& context;

 private:
  std::vector<std::pair<clang::Stmt**, clang::Stmt*>> replaced_;
  int markers_ = 0;
};

}  // namespace xmp::outline
