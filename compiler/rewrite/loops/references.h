#pragma once

#include "host/code.h"
#include "sema/program.h"

namespace xmp {

/// A kernel takes each variable for an object of its own, but a reference may name another's. So this gives a
/// test for each two that may be one, and of which iterations have copies of the first. Where one fails, the
/// loop runs as host code.
host::Codes apartTestsOf(const Placed& placed, llvm::ArrayRef<const clang::VarDecl*> copied,
                         llvm::ArrayRef<const clang::VarDecl*> used);

}  // namespace xmp
