#pragma once

#include "general/markers.h"
#include "outline/elements.h"
#include "sema/loop.h"

namespace xmp::outline {

/// A loop that is to become a general kernel, and what its body takes from outside.
struct OutlinedLoop {
  const Loop& loop;
  general::Outline outline;
  std::vector<const clang::ValueDecl*> variables{};  ///< As in the outline. Null stands for `this`.
  std::vector<clang::QualType> types{};              ///< The same.
  /// The distributed arrays among the variables, for which it takes the descriptors.
  std::map<const clang::ValueDecl*, Element> arrays{};
  /// Those that are declared outside the body, and the expressions that give their sizes.
  std::vector<const clang::VariableArrayType*> arrayTypes{};
};

/// What the code outside a loop may do with a variable.
struct OtherUses {
  std::function<bool(const clang::VarDecl*)> mayReadLater, keepAddress;
};

/// Throws NotAKernel. The outline lacks its symbol and its devices.
OutlinedLoop capturesOf(const Program& program, const Mapping& mapping, const Loop& loop,
                        const OtherUses& others);

}  // namespace xmp::outline
