#pragma once

#include "sema/program.h"

/// Memory and files of which each node may well have its own.
namespace xmp {

/// Whether a value is a new block or stream: from `malloc`, `new`, `fopen` or their like, or from a visible
/// function that uses one of those.
bool isAllocation(const clang::ASTContext& context, const clang::Expr* value);

/// The mentions in some code that only compare a pointer with null, or release what it leads to.
std::set<const clang::Expr*> housekeepingIn(clang::ASTContext& context, const clang::Stmt* code);

}  // namespace xmp
