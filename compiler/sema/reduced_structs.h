#pragma once

#include "frontend/respelling.h"
#include "sema/program.h"

namespace xmp {

/// Replaces a struct of numbers in a `reduction` clause by its members. Under `+`, a member that the struct's
/// `+=` updates by another operator, such as a maximum, gets that one.
void respellStruct(const Placed& placed, const ReductionItem& reduction, Respelling& respelling);

}  // namespace xmp
