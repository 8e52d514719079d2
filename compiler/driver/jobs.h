#pragma once

#include <filesystem>

#include "driver/options.h"

namespace xmp {

/// Runs the commands at the same time, without a shell. Returns whether all succeeded. Throws DriverError.
bool runAll(const std::vector<Words>& commands, bool show);

/// A new folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace xmp
