#pragma once

#include "kernel/ir.h"

namespace xmp::ir {

const char* spellingOf(xmp_rt_operator op);
/// What follows `XMP_RT_` in its name.
const char* enumeratorOf(xmp_rt_operator op);
bool isIdempotent(xmp_rt_operator op);
/// For a Reduction variable: the value that changes nothing, and two workers' values combined.
Expr identityOf(const Variable& reduction);
Expr combined(const Variable& reduction, const Expr& left, const Expr& right);

}  // namespace xmp::ir
