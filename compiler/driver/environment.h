#pragma once

#include "driver/toolchain.h"

namespace xmp {

/// What --show-env prints: the versions, folders, commands and variables that a report of a bug needs.
std::string environmentText(const Options& options, const Toolchain& tools);

}  // namespace xmp
