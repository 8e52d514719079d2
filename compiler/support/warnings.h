#pragma once

#include <map>
#include <string_view>

namespace xmp {

enum class Warning {
#define XMP_WARNING(enumerator, name) enumerator,
#include "support/warnings.def"
};

std::string_view nameOf(Warning warning);

/// What the command line says of our warnings. As with gcc, a flag that names one outranks plain `-Werror`.
class WarningPolicy {
 public:
  enum class Level { Hidden, Shown, Error };

  /// Takes `-w`, `-Werror`, `-Wno-error`, or one of `-W`, `-Wno-`, `-Werror=` and `-Wno-error=` before a
  /// warning's name or `xmp`, which stands for all. Returns false for any other flag.
  bool apply(std::string_view flag);
  Level levelOf(Warning warning) const;
  /// For a warning that Clang does not print. Returns false if it is an error.
  bool print(Warning warning, std::string_view place, std::string_view message) const;

 private:
  bool hidesAll_ = false;
  bool allAreErrors_ = false;
  std::map<Warning, bool> isOn_, isError_;
};

}  // namespace xmp
