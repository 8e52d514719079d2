#pragma once

#include "codegen/sources.h"

namespace xmp::codegen {

inline std::string dependenceTestSymbolOf(const ir::CompiledKernel& compiled) {
  return compiled.symbol + "_test";
}

/// Defines a kernel's xmp_rt_dependence_test. Empty if it needs none.
std::string dependenceTestSource(const ir::CompiledKernel& compiled);

}  // namespace xmp::codegen
