#pragma once

#include "general/kernel.h"

namespace xmp::general {

/// Gives each iteration its own copy of the member that a kVariableMarker names, wherever the iteration
/// reaches it from the same object. Throws a Refusal if it may do so unseen.
void privatiseMember(const Kernel& kernel, llvm::CallInst& marker, bool keepsValue);

}  // namespace xmp::general
