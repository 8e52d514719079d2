#pragma once

#include "rewrite/acquires/locator.h"

namespace xmp {

/// The lvalues and pointer arguments through which a statement writes every byte that they can reach,
/// provided that it runs to its end. It is a call such as `memset`, or a nest of loops that fills whole rows.
std::set<const clang::Expr*> certainWritesOf(const clang::ASTContext& context, Locator& locator,
                                             const clang::Stmt* statement);

}  // namespace xmp
