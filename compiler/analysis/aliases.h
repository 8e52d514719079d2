#pragma once

#include "sema/program.h"

/// The ways to a variable other than its name.
namespace xmp {

/// Whether a pointer or a reference to a variable may exist that this file has made outside `kernel`.
bool isAddressKept(const Program& program, const clang::VarDecl* variable, const clang::Stmt* kernel);

/// The pointers and references, from `alias` on, each of which is certain to lead to the next, and last the
/// variable that they lead into. Empty if there is no such certainty. `isWholeProgram` as in
/// TranslationOptions.
std::vector<const clang::VarDecl*> chainFrom(const Program& program, const clang::VarDecl* alias,
                                             bool isWholeProgram);

}  // namespace xmp
