#pragma once

#include "sema/nest.h"
#include "sema/ownership.h"
#include "sema/storage.h"

namespace xmp {

/// A `loop` or a `device loop`, checked.
struct Loop {
  struct Reduction : Reduced {
    unsigned nestedAxes = 0;  ///< As in an xmp_rt_reduction.
    bool isLocal = false;     ///< As in a ReductionItem. Such ones come last.
  };

  const Placed& placed;
  std::vector<NestLoop> nest;
  std::optional<NodeReference> on{};
  std::vector<Reduction> reductions{};  ///< Those with locations come last.
  SharedTargets sharedTargets{};

  bool isOnDevices() const { return placed.directive.kind == Directive::Kind::DeviceLoop; }
  size_t plainReductions() const {
    return llvm::count_if(reductions, [](const Reduced& each) { return each.locations.empty(); });
  }
};

/// Throws UserError.
Loop loopOf(const Program& program, const Mapping& mapping, const OwnershipFacts& facts, Reporter& reporter,
            const Placed& placed);

/// The expression of a `cost` clause.
const clang::Expr* costOf(const Placed& placed);

}  // namespace xmp
