#pragma once

#include <string>

#include "abi.h"

namespace xmp {

/// Ends the whole job. An error that every node meets is printed by the first alone. `site` may be null.
[[noreturn]] void fail(const xmp_rt_site* site, const std::string& message);
/// As fail(), for a thread beside which the program may be blocked in a stream, such as its input.
[[noreturn]] void failUnawaited(const std::string& message);

/// Prints a given warning once in this process.
void warn(const xmp_rt_site* site, const std::string& message);

/// Prints a line, with this node's rank, to standard error.
void inform(const std::string& message);

}  // namespace xmp
