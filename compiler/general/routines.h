#pragma once

#include "general/llvm.h"

/// The library routines that a kernel may call without seeing their code.
namespace xmp::general {

/// The name for `double` that CUDA and OpenCL give a function of <math.h> or an intrinsic. Empty if they lack
/// it.
std::string deviceMathName(const Function& function);
llvm::SmallVector<llvm::StringRef> deviceMathNames();
/// Whether it is a function of <math.h> or <complex.h> that only reads its arguments.
bool isMath(const Function& function);
/// The size of the block that a call gives is the product of so many of its first arguments. 0 for any other
/// call.
unsigned sizeArgumentsOf(const Value* call);
inline bool allocates(const Value* call) { return sizeArgumentsOf(call) > 0; }
bool frees(const Value* call);

/// Of an element of a reduction.
long bytesOf(xmp_rt_type type);

inline constexpr const char* kFailureRecord = "xmp_rt_failure_record";
inline constexpr const char* kIterationFailed = "xmp_rt_iteration_failed";

}  // namespace xmp::general
