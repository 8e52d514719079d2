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

}  // namespace xmp
