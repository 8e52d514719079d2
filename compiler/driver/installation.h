#pragma once

#include <filesystem>

#include "driver/options.h"

namespace xmp {

/// A tree that holds xmpcc, the runtime, and in etc/xmpcc.conf the tools that the runtime was built for. So
/// one build of xmpcc serves the runtimes of several MPIs.
struct Installation {
  /// Throws DriverError.
  explicit Installation(std::filesystem::path folder);

  std::filesystem::path home;
  std::string version, revision;  ///< The second is empty unless it was built in a clone.
  std::string clang, gccVersion, gccIncludes;
  std::string linker, linkerFlags;  ///< The flags suit any linker.
  std::string mpicc, mpicxx, mpiexec;
  Words mpiIncludes, mpiLibraries;
  std::string starPuVersion;
  std::string nvcc, cudart;  ///< Empty without CUDA. The second is a file beside the runtime.
};

}  // namespace xmp
