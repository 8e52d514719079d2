#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/host_view.h"
#include "support/warnings.h"

namespace xmp {

struct TranslationOptions {
  std::string source;
  std::vector<std::string> flags;  ///< For Clang.
  bool withCuda = false;
  bool withOpenCl = false;
  bool printIr = false;
  bool remarks = false;
  bool check = false;  ///< The program checks itself as it runs.
  WarningPolicy warnings;
  HostView host;
  bool isWholeProgram = false;  ///< No other code is linked that could name what this source defines.
  bool hostIsClang = false;     ///< Otherwise gcc, which evaluates arguments in another order.
};

/// The sources that replace one of the user's. One that is not needed is empty.
struct Translation {
  std::string host;  ///< Empty if the source can be compiled as it is.
  std::string cpu;
  std::string cuda;
  std::string openCl;
};

/// Prints diagnostics to standard error. Absent after an error.
std::optional<Translation> translate(const TranslationOptions& options);

}  // namespace xmp
