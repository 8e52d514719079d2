#pragma once

#include <filesystem>

#include "driver/options.h"

namespace xmp {

/// Translates, compiles and links. `home` holds include/ and lib/. Returns whether it succeeded. Throws
/// DriverError.
bool drive(const Options& options, const std::filesystem::path& home);

}  // namespace xmp
