#pragma once

#include "sema/mapping.h"

namespace xmp {

/// `for (index = from; index < bound; index += step)`, in any of its spellings.
struct NestLoop {
  const clang::ForStmt* statement = nullptr;
  const clang::VarDecl* index = nullptr;
  const clang::Expr* from = nullptr;
  const clang::Expr* bound = nullptr;
  const clang::Expr* step = nullptr;  ///< Null: 1.
  bool declaresIndex = false;
  bool inclusive = false;
  bool descending = false;
  bool subtractsStep = false;
  /// It runs until the index equals the bound, and the index may wrap on its way.
  bool mayWrap = false;
  /// Of those, one that counts down through 0 and ends there, as `i != -1u` does.
  bool endsAfterZero = false;
  std::optional<long> constantStep{};  ///< Negative if descending.
  int axis = -1;                       ///< The subscript of `on` that follows the index, if one does.
  bool isCyclic = false;
  const Widths* widths = nullptr;  ///< Of `expand` or `margin`, unless they are zero here.
};

/// The loops over a directive's independent indices, outermost first. Throws UserError.
std::vector<NestLoop> nestOf(const Mapping& mapping, const Placed& placed);

/// The statements that leave the innermost loop of a nest early.
std::vector<const clang::Stmt*> jumpsOutOf(const clang::ASTContext& context,
                                           const std::vector<NestLoop>& nest);

/// Absent unless the loop has that form.
std::optional<NestLoop> countedLoopOf(const clang::ASTContext& context, const clang::ForStmt* statement);

/// The variable that a `for` starts by setting, or null.
const clang::VarDecl* counterOf(const clang::ForStmt* loop);

}  // namespace xmp
