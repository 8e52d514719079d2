#pragma once

#include "frontend/clang.h"

/// How a piece of code uses a variable, as far as its own text tells.
namespace xmp::models {

/// Those that it names and does not declare, in their order.
std::vector<const clang::VarDecl*> outerVariablesOf(const clang::ASTContext& context,
                                                    const clang::Stmt* code);
/// The name of an outer variable or of a member of `this`, or null.
const clang::Expr* findName(const clang::ASTContext& context, const clang::Stmt* code,
                            const std::string& name);
long countMentions(const clang::Stmt* code, const clang::VarDecl* variable);
/// The variable of which an expression is the whole, an element or a member. Null if it lies behind a
/// pointer.
const clang::VarDecl* holderOf(const clang::Expr* expr);

/// Whether it may change the variable itself, as opposed to what that points to.
bool mayWrite(const clang::Stmt* code, const clang::VarDecl* variable);
/// Whether it has an assignment to the variable or to a part of it.
bool assigns(const clang::Stmt* code, const clang::VarDecl* variable);
/// Whether it may use the value that a variable had before.
bool readsFirst(const clang::Stmt* code, const clang::VarDecl* variable);

/// As a `reduction` clause spells it. Empty unless the variable is only updated, by that operator.
std::string reductionOperatorOf(const clang::ASTContext& context, const clang::Stmt* code,
                                const clang::VarDecl* variable);

/// Whether code makes no more of a `total` from a loop than to add it, or a multiple of it, to something. It
/// then does not matter how threads have shared the loop.
bool isOnlyAdded(const clang::ASTContext& context, const clang::Stmt* code, const clang::VarDecl* total,
                 const clang::Stmt* loop);

/// `if (x < least) { least = x; where = i; }`, if those are all the uses of its variables.
struct Extremum {
  std::string op;  ///< Such as `firstmin`.
  std::vector<const clang::VarDecl*> locations;
};
std::optional<Extremum> extremumOf(const clang::ASTContext& context, const clang::Stmt* code,
                                   const clang::VarDecl* variable);

}  // namespace xmp::models
