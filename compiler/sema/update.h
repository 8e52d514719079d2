#pragma once

#include "abi.h"
#include "frontend/clang.h"

namespace xmp {

/// The statement of a `device atomic`.
struct Update {
  const clang::Expr* target = nullptr;
  xmp_rt_operator op = XMP_RT_SUM;
  const clang::Expr* operand = nullptr;  ///< Null: 1.
  bool subtracts = false;
  const clang::Expr* captured = nullptr;  ///< What is assigned the target's old value, or else its new one.
  bool capturesNew = false;
};

/// Absent if it calls an operator of a class. Throws UserError if it is no update at all.
std::optional<Update> updateOf(const clang::ASTContext& context, const clang::Stmt* statement);
/// The same, but absent instead of the error.
std::optional<Update> plainUpdateOf(const clang::ASTContext& context, const clang::Stmt* statement);

/// Whether an update by `max` or `min` takes a term because either is a NaN, as
/// `m = m > x ? m : x` does.
struct Forgetting {
  bool takes = false;  ///< It does so at all. If not, it may be no such update.
  bool keeps = false;  ///< One of its choices passes a NaN on instead, and drops its term.
  bool isHidden =
      false;  ///< A later term may replace the NaN, as in `max(max(m, x), y)`. It has no other effect.
};
Forgetting forgettingOf(const clang::ASTContext& context, const clang::Stmt* statement,
                        const clang::VarDecl* variable, xmp_rt_operator op);

}  // namespace xmp
