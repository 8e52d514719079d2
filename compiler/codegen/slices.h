#pragma once

#include "codegen/sources.h"

namespace xmp::codegen {

/// Has the runtime note the allocator's blocks even if there is no device.
inline constexpr const char* kNeedingBlocks =
    "__attribute__((constructor(101))) static void start() { xmp_rt_need_blocks(); }\n";

/// The name of a kernel's list of xmp_rt_slice.
inline std::string slicesSymbolOf(const ir::CompiledKernel& compiled) { return compiled.symbol + "_slices"; }

/// Of one of the kernel's slices that stand alone, which follow the end of that list.
std::string addressOf(const ir::CompiledKernel& compiled, const std::optional<ir::Slice>& slice);

/// Those and their functions, for the file of CPU kernels. Empty if the kernel has no slice.
std::string slicesSource(const ir::CompiledKernel& compiled);

}  // namespace xmp::codegen
