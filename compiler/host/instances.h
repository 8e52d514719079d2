#pragma once

#include "host/unit.h"

namespace xmp {

/// A condition, for a function's text, that holds in just this one of its instantiations. Absent if we cannot
/// tell them apart.
std::optional<std::string> instanceTest(Unit& unit, const clang::FunctionDecl* function);

}  // namespace xmp
