#include "directive/near_misses.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>

namespace xmp {
namespace {

llvm::StringRef takeName(llvm::StringRef& text) {
  const llvm::StringRef name =
      text.ltrim().take_while([](char each) { return llvm::isAlnum(each) || each == '_'; });
  text = text.ltrim().drop_front(name.size());
  return name;
}

/// Other compilers have pragmas such as `loop`, `align` and `distribute`, so those prove nothing.
bool startsOurs(llvm::StringRef text) {
  constexpr std::array kOnlyOurs{"nodes", "template", "template_fix", "shadow", "reflect", "gmove", "bcast"};
  const std::string name = takeName(text).lower();
  return llvm::is_contained(kOnlyOurs, name) || (name == "device" && !takeName(text).empty());
}

bool resemblesXmp(const std::string& name) {
  return llvm::StringRef(name).edit_distance("xmp") <= 1 || name.starts_with("xmp") || name == "xcalablemp" ||
         std::ranges::is_permutation(name, std::string_view("xmp"));
}

}  // namespace

std::optional<std::string> nearMissIn(std::string_view pragma) {
  llvm::StringRef rest = pragma;
  const std::string name = takeName(rest).str();
  if (name == "xmp" || name == "XMP") return std::nullopt;
  if (name == "omp" || name == "acc") {
    if (!startsOurs(rest)) return std::nullopt;
    return fmt::format("'#pragma {0} {1}' is not a directive; did you mean '#pragma xmp {1}'?", name,
                       takeName(rest).str());
  }
  if (startsOurs(pragma))
    return fmt::format("'#pragma {0}' is ignored; did you mean '#pragma xmp {0}'?", name);
  // That is a slip for `omp`, or another compiler's.
  const std::string lower = llvm::StringRef(name).lower();
  if (lower == "omp" || lower == "mp" || !resemblesXmp(lower)) return std::nullopt;
  return fmt::format("'#pragma {}' is ignored; did you mean '#pragma xmp'?", name);
}

}  // namespace xmp
