#pragma once

#include "ir/walk.h"

namespace xmp::ir {

UserError wrongOperator(const Variable& reduction, Location where);

/// For a loop that gives the serial answer only in order. That is an error if nodes share its iterations.
[[noreturn]] void requireOrder(const Kernel& kernel, Location where, const std::string& reason);

/// Checks that workers who each start from the identity, and are then combined, give what the updates give in
/// order. Sets the reduction's `keepsNan`, `losesOrder` and `setTo`. `carriers` are it and the Locals that
/// its value reaches.
void checkUpdateForms(const Kernel& kernel, Variable& reduction, const Variables& carriers);

}  // namespace xmp::ir
