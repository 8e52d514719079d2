#pragma once

#include <span>

#include "directive/directive.h"
#include "frontend/clang.h"

namespace xmp::models {

/// The value of a clause's argument, which Clang has not parsed, as seen from a statement of a function.
/// Absent unless it is a formula of numbers, enumerators, constants and template parameters, in `+ - * /`.
std::optional<long> constantIn(std::span<const Token> tokens, const clang::FunctionDecl* function,
                               const clang::Stmt* statement);

}  // namespace xmp::models
