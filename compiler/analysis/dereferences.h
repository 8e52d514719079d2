#pragma once

#include <set>

#include "frontend/clang.h"

namespace xmp {

/// The `&` operators in some code whose results are certain to be dereferenced: at once, through a local
/// pointer, or by a function that is given them.
std::set<const clang::Expr*> dereferencedAddresses(const clang::ASTContext& context, const clang::Stmt* code);

}  // namespace xmp
