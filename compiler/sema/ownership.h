#pragma once

#include "sema/nest.h"

namespace xmp {

/// What the checks need to know of the whole file.
struct OwnershipFacts {
  OwnershipFacts(const Program& program, const Mapping& mapping);

  std::set<const clang::ValueDecl*> reflected;
  bool reflectsPointers = false;
  /// The arrays with a periodic `reflect` or `reduce_shadow`. Null stands for pointers, which may be any.
  std::set<const clang::ValueDecl*> periodic;
  /// The pointers that are not aligned, but are given a distributed array's storage.
  std::map<const clang::ValueDecl*, const DistributedArray*> carriers;
};

/// The pointers through which all of a device loop's iterations write to one place, each with the warning
/// that is due unless the nodes exchange what they wrote.
using SharedTargets = std::vector<std::pair<const clang::VarDecl*, UserError>>;

/// Reports the uses of arrays under a loop's `on` that plainly reach what the node does not hold.
SharedTargets checkOwnership(const Program& program, Reporter& reporter, const Mapping& mapping,
                             const Placed& placed, const std::vector<NestLoop>& nest,
                             const OwnershipFacts& facts);

}  // namespace xmp
