#pragma once

#include "general/kernel.h"

namespace xmp::general {

/// Has the last iteration copy its own `copy` of a variable to the `original`. `marker` is the variable's. If
/// `writes` are all that change the copy, and each sets all of it, then it does so only if it has made one.
void keepLast(const Kernel& kernel, llvm::CallInst& marker, llvm::AllocaInst& copy, Value* original,
              llvm::ArrayRef<Instruction*> writes);

/// Must follow, once the kernel is simplified. Returns the number of a variable that some iteration may set
/// although the last does not.
std::optional<long> settleLastValues(Kernel& kernel);

}  // namespace xmp::general
