#pragma once

#include <set>

#include "codegen/sources.h"

/// The functions that carry out `device atomic` statements.
namespace xmp::codegen {

std::string updaterName(const ir::Variable& array);
/// The definitions of those that the kernels call in this dialect.
std::set<std::string> updatersOf(const ir::CompiledKernel& compiled, Dialect dialect);
std::string updatersOf(const Kernels& kernels, Dialect dialect);

}  // namespace xmp::codegen
