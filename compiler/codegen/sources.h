#pragma once

#include "codegen/printer.h"
#include "schedule/pipeline.h"

/// The source files that hold a translation unit's kernels.
namespace xmp::codegen {

using Kernels = std::vector<ir::CompiledKernel>;

/// Empty if no kernel runs on devices.
std::string deviceSource(Dialect dialect, const Kernels& kernels, const LineMarker& marker = {});

/// The CPU forms and footprint functions, and the xmp_rt_kernel of each, which holds the OpenCL source.
std::string cpuSource(const Kernels& kernels, const std::string& openCl, bool withCuda,
                      const LineMarker& marker);

/// A function's text, with its start on the line of its loop, and what follows it on none of the user's.
std::string placed(const std::string& function, const ir::CompiledKernel& compiled, const LineMarker& marker);

/// A kernel's arguments, in the order that abi.h gives.
std::vector<ir::Variable*> argumentsOf(ir::Kernel& kernel);
inline bool isPassedByAddress(const ir::Variable* argument) { return argument->role != ir::Role::Value; }

/// Declares each of them in a function of the CPU's that is given their list, `arguments`.
std::string unpackArguments(Printer& printer, ir::Kernel& kernel);
/// An argument's declaration in C++ or CUDA.
std::string parameterOf(Printer& printer, const ir::Variable* argument, const ir::Form& form);
/// The definitions of a kernel's structs, and of the union of its tasks.
std::string recordsOf(const ir::CompiledKernel& compiled, Dialect dialect);

bool anySteals(const Kernels& kernels);
/// What a kernel that steals starts with, given `domains`, `pool`, `group` and `thread`. Else empty.
std::string stealingStart(const ir::CompiledKernel& compiled, Printer& printer);

}  // namespace xmp::codegen
