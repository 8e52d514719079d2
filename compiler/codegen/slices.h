#pragma once

#include "codegen/sources.h"

namespace xmp::codegen {

/// The name of a kernel's list of xmp_rt_slice.
inline std::string slicesSymbolOf(const ir::CompiledKernel& compiled) { return compiled.symbol + "_slices"; }

/// That list and its functions, for the file of CPU kernels. Empty if the kernel has no slice.
std::string slicesSource(const ir::CompiledKernel& compiled);

}  // namespace xmp::codegen
