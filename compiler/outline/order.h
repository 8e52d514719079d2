#pragma once

#include "outline/syntax.h"

namespace xmp::outline {

/// Makes the calls in some code evaluate their last argument first, as gcc's do.
void reverseArguments(Syntax& syntax, const clang::Stmt* code);

/// Null unless one operand in some code may change a variable that the other reads. Compilers differ on
/// those.
const clang::VarDecl* findUnsequenced(const clang::Stmt* code);
/// What a function or a loop does, if that finds a variable.
std::string unsequencedUseOf(const clang::VarDecl* variable);

}  // namespace xmp::outline
