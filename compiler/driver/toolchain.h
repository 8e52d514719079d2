#pragma once

#include <filesystem>

#include "driver/installation.h"
#include "driver/options.h"

namespace xmp {

/// The other compilers, and the flags that they get. A command here lacks its inputs and its output.
class Toolchain {
 public:
  /// Throws DriverError, as may the other members.
  Toolchain(const Options& options, std::filesystem::path home);

  bool buildsCuda() const { return !nvcc_.empty(); }
  bool buildsOpenCl() const { return buildsOpenCl_; }

  /// The program that compiles host code, with no flags. For C++, it links too.
  std::string backEnd(bool isCxx) const;
  /// `first` goes before the user's flags.
  Words hostCompiler(bool isCxx, const Words& first = {}) const;
  Words frontendFlags(bool isCxx) const;
  Words kernelCompiler() const;
  /// `differs`: the source is not the same for all architectures, so each takes a pass of its own.
  Words cudaCompiler(bool differs = false) const;
  /// A whole command, which makes an object that holds no trace of the source's folder. `flags` choose its
  /// step.
  Words cudaCommand(const std::filesystem::path& source, const std::filesystem::path& object,
                    const Words& flags, bool differs = false) const;

  /// For a compiler that is not MPI's wrapper.
  Words bareCompileFlags() const;

  const Installation installed;

 private:
  Words ourFlags() const;

  const Options& options_;
  std::string nvcc_;
  bool buildsOpenCl_ = true;
};

}  // namespace xmp
