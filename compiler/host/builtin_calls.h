#pragma once

#include "host/mapping.h"

namespace xmp {

/// Whether it calls one of the functions of frontend/builtins.h, other than the marker.
bool isBuiltinCall(const clang::CallExpr* call);

/// Puts its value in place of such a call. `function` may be null. Throws UserError.
void rewriteBuiltinCall(Unit& unit, const Mapping& mapping, const clang::FunctionDecl* function,
                        const clang::CallExpr* call, const clang::Stmt* parent);

}  // namespace xmp
