#pragma once

#include <filesystem>

#include "driver/options.h"

/// What the driver asks of the system. All of it may throw DriverError.
namespace xmp {

/// Runs the commands at the same time, without a shell, unless `options` say only to print them. Returns the
/// positions of those that failed.
std::vector<size_t> failuresOf(const std::vector<Words>& commands, const Options& options);
inline bool runAll(const std::vector<Words>& commands, const Options& options = {}) {
  return failuresOf(commands, options).empty();
}
/// Drops the command's messages, and its output unless that has a file. Returns whether it ran and succeeded.
bool runQuietly(const Words& command, const std::string& output = "");
/// What the command prints. Empty if it fails.
std::string outputOf(const Words& command);
/// As a shell would need them.
std::string shellText(const Words& words);

/// `-` is standard input, or output.
std::string readFile(const std::string& file);
void writeFile(const std::string& file, const std::string& text);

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
