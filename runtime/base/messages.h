// Errors and warnings for the user, on standard error. A null `site` stands for no line of the program.
#pragma once

#include <fmt/core.h>

#include <string>

#include "abi.h"

namespace xmp {

/// `file:line`.
std::string placeOf(const xmp_rt_site* site);
/// An indirect loop takes the array `x` through a pointer that the compiler calls `xmp__slots0_x`, and its
/// slots from lists whose names start with `xmp__list`.
std::string asTheUserNames(std::string text);
inline constexpr const char* kSlotListsName = "(slot lists)";

/// Ends the whole job. If several nodes fail, one of them prints.
[[noreturn]] void failWithStatus(const xmp_rt_site* site, const std::string& message, int status);
[[noreturn]] inline void fail(const xmp_rt_site* site, const std::string& message) {
  failWithStatus(site, message, 1);
}
template <class First, class... Rest>
[[noreturn]] void fail(const xmp_rt_site* site, fmt::format_string<const First&, const Rest&...> format,
                       const First& first, const Rest&... rest) {
  fail(site, fmt::format(format, first, rest...));
}
/// Ends this process, from a thread beside which the program may be blocked in a stream, such as its input.
[[noreturn]] void failUnawaited(const std::string& message, void (*beforeExit)());

/// Prints a given warning once in this process.
void warn(const xmp_rt_site* site, const std::string& message);

/// Prints a line for XMP_VERBOSE.
void inform(int rank, const std::string& line);

/// How a failure reaches the other nodes. Until one is set, it ends this process alone.
struct FailureHandler {
  bool (*claim)() = [] { return true; };  ///< Whether this node is the one to print.
  void (*abort)(int status) = [](int) {};
};
void setFailureHandler(FailureHandler handler);

}  // namespace xmp
