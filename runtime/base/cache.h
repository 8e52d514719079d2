#pragma once

#include <filesystem>

namespace xmp {

/// Where the scripts install what they fetch, and the runtime keeps what it has measured. It may not exist.
std::filesystem::path cacheFolder();
/// The same if it can be written. If not, a temporary folder that goes at exit.
const std::filesystem::path& writableCache();

}  // namespace xmp
