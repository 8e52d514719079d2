#pragma once

#include "general/kernel.h"

namespace xmp::general {

/// The static data and the functions whose addresses a kernel takes, as xmp_rt_general_kernel lists them.
struct Symbols {
  std::vector<llvm::GlobalValue*> all;
  size_t needed = 0, callees = 0;
  long firstWord = 0;

  long wordOf(const Value* symbol) const { return firstWord + (llvm::find(all, symbol) - all.begin()); }
};

/// Drops what the kernel does not use, and makes the addresses of functions those that the host has.
Symbols bindSymbols(Kernel& kernel);

}  // namespace xmp::general
