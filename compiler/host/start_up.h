#pragma once

#include "host/mapping.h"

namespace xmp {

/// The first declaration at file scope whose operands may not have their values until constructors have run,
/// or null. Those before it can take effect ahead of all constructors, which may then use them from any file.
const Placed* firstLateDeclaration(const Unit& unit, const Mapping& mapping);

}  // namespace xmp
