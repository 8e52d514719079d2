#pragma once

#include <string>

namespace xmp {

/// As `setenv`, but MPI's threads may be in `getenv` meanwhile. `setenv` would free the list under them.
void setEnvironment(const std::string& name, const std::string& value, bool overwrites = true);

}  // namespace xmp
