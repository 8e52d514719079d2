#pragma once

#include "abi.h"
#include "layout/interval.h"

namespace xmp {

Index elementBytes(const xmp_rt_reduction& reduction);
inline Index bytesOf(const xmp_rt_reduction& reduction) { return reduction.count * elementBytes(reduction); }
bool isIdempotent(xmp_rt_operator op);

/// Sets a variable whose operator is not idempotent to that operator's identity.
void clear(const xmp_rt_reduction& reduction);
/// Folds `reduction.count` elements at `part` into the variable.
void combine(const xmp_rt_reduction& reduction, const void* part);

}  // namespace xmp
