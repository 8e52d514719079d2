#pragma once

#include "general/symbols.h"

namespace xmp::general {

/// Adds the functions and the symbols that the kernel's descriptor names, and returns the module's bitcode.
std::string cpuBitcodeOf(Kernel& kernel, const Symbols& symbols);

}  // namespace xmp::general
