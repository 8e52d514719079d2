#pragma once

#include "driver/toolchain.h"

namespace xmp {

/// The command that links `inputs`, which are the user's files and flags in their order, with the runtime.
/// Throws DriverError.
Words linkCommand(const Words& inputs, const Options& options, const Toolchain& tools);

/// What follows the user's inputs when xmpcc links.
Words runtimeLibraries(const Options& options, const Installation& installed);
/// The same for a compiler that is not MPI's wrapper, with any linker.
Words bareLinkFlags(const Installation& installed);

}  // namespace xmp
