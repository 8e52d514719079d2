#pragma once

#include <cstdlib>
#include <filesystem>

namespace xmp {

/// Where the scripts install what they fetch, and the runtime keeps what it has measured. It may not exist.
inline std::filesystem::path cacheFolder() {
  using std::filesystem::path;
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  return (cache != nullptr && *cache != 0 ? path(cache)
                                          : path(home != nullptr ? home : "/dev/null") / ".cache") /
         "xmpdev";
}

}  // namespace xmp
