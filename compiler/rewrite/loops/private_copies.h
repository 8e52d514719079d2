#pragma once

#include "rewrite/loops/device_kernel.h"

/// Iterations have their own copies of the indices and of private variables, but the program may reach the
/// originals in other ways than by name.
namespace xmp {

/// The outer variables that a kernel has made private unasked.
std::vector<const clang::VarDecl*> privatisedBy(const DeviceKernel& kernel);

bool isListedPrivate(const Placed& placed, const clang::VarDecl* variable);

/// Whether what a loop leaves in a variable may be read through a pointer, from another file or in a later
/// call.
bool mayBeReadUnnamed(const Program& program, const Placed& placed, const clang::VarDecl* variable,
                      bool isWholeProgram);

/// Adds to `choices` the pointers and references that are certain to lead to a variable that the loop also
/// names. False if there are no new ones.
bool resolveAliases(const Program& program, const Placed& placed, const std::vector<NestLoop>& nest,
                    const LoweredLoop& lowered, LoweringChoices& choices);

/// Sees to it that the originals that may be read later get the serial values: from the host's own code, or
/// else from the kernel, which must then be lowered again with those in its `choices.kept`. Throws
/// NotAKernel.
void planLastValues(const Program& program, const Placed& placed, const std::vector<NestLoop>& nest,
                    const std::set<const clang::VarDecl*>& readByName, DeviceKernel& kernel);

/// As in references.h, for an affine kernel.
host::Codes apartTestsOf(const Placed& placed, const std::vector<NestLoop>& nest, const DeviceKernel& kernel);

/// An original at which one of a kernel's arguments may turn out to point.
struct PossibleAlias {
  std::string name;
  host::Code address;
  long bytes = 0;
  const ir::Variable* argument = nullptr;
};
std::vector<PossibleAlias> possibleAliases(const Program& program, const Placed& placed,
                                           const std::vector<NestLoop>& nest, const DeviceKernel& kernel);

}  // namespace xmp
