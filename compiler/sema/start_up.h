#pragma once

#include "sema/mapping.h"

namespace xmp {

/// The first declaration at file scope whose operands may not have their values until constructors have run,
/// or null. Those before it can take effect ahead of all constructors, which may then use them from any file.
const Placed* firstLateDeclaration(const Program& program, const Mapping& mapping);

/// Whether a directive at file scope takes effect ahead of all constructors.
inline bool isEarly(const Placed& placed, const Placed* firstLate) {
  return placed.directive.kind != Directive::Kind::Allocate &&
         (firstLate == nullptr ||
          isBefore(placed.context, placed.directive.where, firstLate->directive.where));
}

}  // namespace xmp
