#pragma once

#include "host/values.h"

namespace xmp {

/// Whether it calls one of the functions of frontend/builtins.h, other than the marker.
bool isBuiltinCall(const clang::CallExpr* call);

/// What takes the place of such a call. `function` may be null. Throws UserError.
host::Code valueOfBuiltin(const Program& program, const Mapping& mapping, const clang::FunctionDecl* function,
                          const clang::CallExpr* call, const clang::Stmt* parent);

}  // namespace xmp
