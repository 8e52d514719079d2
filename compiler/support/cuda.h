// How a CUDA source tells the runtime of its kernels: see xmp_rt_kernel's `cuda`.
#pragma once

#include <string>

namespace xmp {

/// Comes first. It marks where the object lists its one constructor, which registers the kernels. A lender
/// calls that by itself, since it runs none of the program's constructors.
inline constexpr const char* kCudaConstructorMark =
    R"(extern "C" __attribute__((visibility("hidden"))) char xmp_constructor[];
asm(".pushsection .init_array, \"aw\"\n.balign 8\nxmp_constructor:\n.popsection");
)";

inline std::string cudaEntryOf(const std::string& kernel) {
  return "extern \"C\" const void* const " + kernel + "_cuda[] = {(const void*)" + kernel +
         ", xmp_constructor};\n";
}

}  // namespace xmp
