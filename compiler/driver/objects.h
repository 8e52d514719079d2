#pragma once

#include <string>
#include <vector>

/// The LLVM IR that xmpcc keeps in an object, for the general kernels of other files. All of it may throw
/// DriverError.
namespace xmp {

struct ObjectNotes {
  std::string code;  ///< The IR, or nothing.
  std::vector<std::string>
      aliases;  ///< The symbols by which kernels find its static variables and functions.
  std::vector<std::string> awaited;  ///< Those of the kernels that only the link can finish.
};
void annotateObject(const std::string& path, const ObjectNotes& notes);

/// What a link has gathered.
struct LinkedCode {
  std::vector<std::string> files;
  std::vector<std::string> awaited;
};
LinkedCode codeIn(const std::string& program);
void removeCode(const std::string& program);

}  // namespace xmp
