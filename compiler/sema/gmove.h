#pragma once

#include "sema/mapping.h"

namespace xmp {

/// One side of a `gmove`'s assignment.
struct MovedSection {
  Operand object;
  const DistributedArray* array = nullptr;
  clang::QualType element{};
  std::vector<CheckedSubscript> subscripts{};  ///< One for each dimension.
  bool isFollowed = false;             ///< The object is a pointer or a container that leads to the elements.
  std::optional<long> declaredRows{};  ///< In a parameter's brackets, if a section needs them.
};

struct Gmove {
  MovedSection to;
  MovedSection from;
  bool isValue = false;  ///< `from` has only an object: a value that every node has.
};

/// Throws UserError.
Gmove gmoveOf(const Mapping& mapping, const Placed& placed);

}  // namespace xmp
