#pragma once

#include "sema/program.h"

namespace xmp {

/// How often code names a variable, and how often that is only to read its value.
std::pair<int, int> mentionsOf(const clang::Stmt* code, const clang::ValueDecl* variable);

/// Whether the copies of an item of `private` must start with its value, as under `firstprivate`. A
/// constructor or an initialiser may have set its members, or the loop may never assign it.
bool needsItsValue(const Placed& placed, const Item& item);

}  // namespace xmp
