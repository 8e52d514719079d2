#include "support/warnings.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <array>

namespace xmp {
namespace {

constexpr auto kWarningNames = std::to_array<std::string_view>({
#define XMP_WARNING(enumerator, name) name,
#include "support/warnings.def"
});

}  // namespace

std::string_view nameOf(Warning warning) { return kWarningNames.at(static_cast<size_t>(warning)); }

bool WarningPolicy::apply(std::string_view flag) {
  if (flag == "-w") return hidesAll_ = true;
  llvm::StringRef name = flag;
  if (!name.consume_front("-W")) return false;
  const bool isPositive = !name.consume_front("no-");
  if (name == "error") {
    allAreErrors_ = isPositive;
    return true;
  }
  const bool setsError = name.consume_front("error=");
  bool isKnown = false;
  for (size_t index = 0; index < kWarningNames.size(); ++index) {
    if (name != "xmp" && std::string_view(name) != kWarningNames.at(index)) continue;
    isKnown = true;
    const auto warning = static_cast<Warning>(index);
    if (setsError) isError_[warning] = isPositive;
    if (isPositive || !setsError) isOn_[warning] = isPositive;
  }
  return isKnown;
}

WarningPolicy::Level WarningPolicy::levelOf(Warning warning) const {
  if (hidesAll_ || (isOn_.contains(warning) && !isOn_.at(warning))) return Level::Hidden;
  // A program for another model has no fault, so it must build as it does with gcc.
  const bool followsAll = allAreErrors_ && warning != Warning::IgnoredModel;
  return (isError_.contains(warning) ? isError_.at(warning) : followsAll) ? Level::Error : Level::Shown;
}

bool WarningPolicy::print(Warning warning, std::string_view place, std::string_view message) const {
  const Level level = levelOf(warning);
  const bool isError = level == Level::Error;
  if (level != Level::Hidden)
    fmt::print(stderr, "{}: {}: {} [-W{}{}]\n", place, isError ? "error" : "warning", message,
               isError ? "error=" : "", nameOf(warning));
  return !isError;
}

}  // namespace xmp
