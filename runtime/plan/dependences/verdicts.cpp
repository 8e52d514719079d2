#include "plan/dependences/verdicts.h"

#include <fmt/format.h>

namespace xmp {

void DependenceVerdicts::update() {
  constexpr size_t kGoldenRatio = 0x9e3779b97f4a7c15;
  size_t hash = 0;
  for (const Index number : numbers_) hash = (std::rotl(hash, 23) + number) * kGoldenRatio;
  Verdict& verdict = kept_[(hash >> 56) % kept_.size()];
  if (verdict.numbers != numbers_) {
    verdict.numbers = numbers_;
    verdict.found = search_.run(numbers_);
  }
  latest_ = verdict.found;
}

std::string reasonFor(const Dependence& found) {
  const auto [write, other] = found;
  if (changesKeptValue(*write, *other))
    return fmt::format("it writes through '{}' to a value that it reads through '{}'", write->name,
                       other->name);
  return fmt::format("one iteration writes an element of '{}' that another {}{}", write->name,
                     (other->traits & XMP_RT_IS_STORE) != 0 ? "writes" : "reads",
                     write->array != other->array ? fmt::format(" through '{}'", other->name) : "");
}

}  // namespace xmp
