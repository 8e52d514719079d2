#pragma once

#include "analysis/temporaries.h"

namespace xmp {

/// A number that all iterations of a loop name alike, and that is no variable of its own: `stats.count`,
/// `sums[0]`, `*total`, or a member of `this`.
struct FixedPlace {
  const clang::Expr* target = nullptr;
  const clang::VarDecl* root = nullptr;  ///< Null for `this`.
  bool isIndirect = false;               ///< It lies behind a pointer.
  std::vector<const clang::Expr*> writes{};
  bool isCarried = false;  ///< An iteration reads it first, and so goes on from what an earlier one has left.
};

/// Those that the loop's own text assigns, and that no clause names.
std::vector<FixedPlace> fixedPlacesOf(const Mapping& mapping, const Placed& placed, const clang::Stmt* body,
                                      const Temporaries& temporaries);

}  // namespace xmp
