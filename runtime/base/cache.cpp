#include "base/cache.h"

#include <unistd.h>

#include <cstdlib>

#include "base/messages.h"

namespace xmp {

std::filesystem::path cacheFolder() {
  using std::filesystem::path;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  return (cache != nullptr && *cache != 0 ? path(cache)
                                          : path(home != nullptr ? home : "/dev/null") / ".cache") /
         "xmpdev";
}

const std::filesystem::path& writableCache() {
  static auto& folder = *new std::filesystem::path;  // Outlives the program's exit handlers.
  if (!folder.empty()) return folder;
  std::error_code ignored;
  std::filesystem::create_directories(folder = cacheFolder(), ignored);
  if (access(folder.c_str(), W_OK) == 0) return folder;
  std::string scratch = std::filesystem::temp_directory_path(ignored) / "xmpdev-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr)
    fail(nullptr, "devices need a cache, but neither the home folder nor the temporary one can be written");
  static const pid_t kProcess = getpid();
  std::atexit([] {
    if (std::error_code error; getpid() == kProcess) std::filesystem::remove_all(folder, error);
  });
  return folder = scratch;
}

}  // namespace xmp
