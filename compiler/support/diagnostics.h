#pragma once

#include <cstdint>
#include <string>

namespace xmp {

/// A place in the user's source: the raw encoding of a clang::SourceLocation.
using Location = std::uint32_t;

/// A mistake in the user's program, or a use of what is not built. Bugs of ours are std::logic_error.
struct UserError {
  Location where = 0;
  std::string message;
  Location noteWhere = 0;
  std::string note{};
};

/// Valid code that an affine kernel cannot hold. Its device loop becomes a general kernel, or else runs as
/// host code, with a warning.
struct NotAKernel {
  Location where = 0;
  std::string reason;
  bool needsOrder = false;  ///< No kind of kernel could hold it.
};

/// The refusal of updates that a general kernel would make atomic where they meet.
struct UpdatesMayMeet : NotAKernel {};

inline UserError unsupported(Location where, const std::string& what) {
  return {where, what + " is not supported yet"};
}

}  // namespace xmp
