#pragma once

#include <functional>
#include <string>

namespace xmp {

/// Runs `work`. If that crashes, or throws anything but a DriverError, the message names `file` and calls the
/// failure an internal error. A crash ends the process, and anything else is thrown as a std::logic_error.
void reportingInternalErrors(const std::string& file, const std::function<void()>& work);

}  // namespace xmp
