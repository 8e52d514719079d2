#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace xmp {

/// How the host compiler reads a source. Clang, which analyses the source, is made to read it the same way.
struct HostView {
  /// The predefined macros that stand for a whole number, a string or nothing.
  std::map<std::string, std::string> macros;
  /// For each file that is no system header, the lines from which something is left after preprocessing.
  std::map<std::string, std::set<unsigned>> keptLines;
  struct Pragma {
    std::string file;
    unsigned line = 0;
    std::string text;  ///< After `#pragma`.
  };
  std::vector<Pragma> pragmas;  ///< Of those files.
};

/// Reads the output of `-E -dD -dI`.
HostView hostViewOf(std::string_view preprocessed);

}  // namespace xmp
