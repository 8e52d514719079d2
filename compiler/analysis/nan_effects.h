#pragma once

#include "sema/program.h"

namespace xmp {

/// The variable of a maximum or a minimum in some code, with the locals through which its value passes.
class Extreme {
 public:
  /// `object` is as the clause names it.
  Extreme(const clang::ASTContext& context, const clang::Expr* object, const clang::Stmt* code);

  bool holds(const clang::ValueDecl* declaration) const {
    return declaration == variable || temporaries_.contains(declaration);
  }
  /// The one of them that an expression names, or null.
  const clang::ValueDecl* namedBy(const clang::Stmt* name) const;
  /// Whether code, or a function that it calls, names one.
  bool isUsedBy(const clang::Stmt* code) const;

  const clang::ValueDecl* variable = nullptr;

 private:
  bool isUsedBy(const clang::Stmt* code, std::set<const clang::FunctionDecl*>& entered) const;

  const clang::ASTContext& context_;
  const clang::Expr* object_;
  std::set<const clang::ValueDecl*> temporaries_;
};

/// What a statement does if an Extreme is a NaN and its terms are not. `m = m > x ? m : x` replaces the NaN,
/// and so would also take one from a term. `if (x > m) m = x` keeps it.
struct NanEffect {
  std::set<const clang::ValueDecl*> written;  ///< Those of the Extreme.
  bool mayReplace = false, mayKeep = false;   ///< Neither, for a mere copy.
  int comparisons = 0;                        ///< That the value passes through, as does any unseen call.
  int choices = 0;                            ///< Those, and calls such as `fmax`.
  bool comparesTwo = false;                   ///< Both sides of a comparison come from it.
  bool isRepeatable = true;                   ///< It changes nothing else.
};
NanEffect nanEffectOf(const clang::ASTContext& context, const Extreme& extreme, const clang::Stmt* statement);

}  // namespace xmp
