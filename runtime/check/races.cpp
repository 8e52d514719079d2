#include "check/races.h"

#include <fmt/format.h>

#include "base/messages.h"

namespace xmp {

void Races::beginIteration(std::span<const Index> indices) {
  current_ = std::ssize(indices_);
  depth_ = std::ssize(indices);
  indices_.insert(indices_.end(), indices.begin(), indices.end());
}

std::string Races::nameOf(Index iteration) const {
  return fmt::format(fmt::runtime(depth_ == 1 ? "{}" : "({})"),
                     fmt::join(std::span(indices_).subspan(iteration, depth_), ", "));
}

void Races::note(const Access& access) {
  if (current_ < 0) return;
  Uses& uses = uses_[access.bytes.begin];
  const auto requireOwn = [&](const Use& other, const char* verb) {
    if (other.iteration < 0 || other.iteration == current_ ||
        (access.is(XMP_RT_ATOMICALLY) && other.access.is(XMP_RT_ATOMICALLY)))
      return;
    access.refuse(
        fmt::format(" in iteration {}, and iteration {} {} it at {}; iterations must be independent",
                    nameOf(current_), nameOf(other.iteration), verb, placeOf(&other.access.probe->site)));
  };
  requireOwn(uses.write, "writes");
  if (access.is(XMP_RT_WRITES)) {
    requireOwn(uses.read, "reads");
    uses.write = {access, current_};
  } else if (uses.read.iteration < 0) {
    uses.read = {access, current_};
  }
}

}  // namespace xmp
