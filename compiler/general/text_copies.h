#pragma once

#include "general/llvm.h"

/// Any byte or word that a kernel copies may be a pointer, or part of one. A `std::string` keeps its
/// characters and its length beside its own pointer, which would then seem to lead anywhere.
namespace xmp::general {

/// Shows that those are no pointers.
void markTextCopies(llvm::Module& module);
/// Whether an instruction writes one of them, or copies from a constant text.
bool copiesText(const Instruction& write);

}  // namespace xmp::general
