#pragma once

#include "outline/syntax.h"

namespace xmp::outline {

/// Makes the calls in some code evaluate their last argument first, as gcc's do.
void reverseArguments(Syntax& syntax, const clang::Stmt* code);

/// What some code does that gcc and Clang compile to different results, such as changing a variable in one
/// operand and reading it in the other. Empty if there is nothing.
std::string disagreementIn(const clang::ASTContext& context, const clang::Stmt* code);

}  // namespace xmp::outline
