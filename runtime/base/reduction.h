// The reduction operators, on host memory. Each gives the same result on every node.
#pragma once

#include <complex>
#include <type_traits>

#include "abi.h"
#include "base/interval.h"

namespace xmp {

/// Calls `action` with a null pointer to the type.
template <class Action>
void withType(xmp_rt_type wanted, Action action) {
#define XMP_TYPE(name, type) \
  if (wanted == XMP_RT_##name) return action(std::add_pointer_t<type>());
#include "types.def"
}

inline xmp_rt_reduction reductionOf(void* data, Index count, xmp_rt_type type, xmp_rt_operator op) {
  return {data, count, type, op, 0, nullptr, nullptr};
}

Index sizeOf(xmp_rt_type type);
inline Index elementBytes(const xmp_rt_reduction& reduction) { return sizeOf(reduction.type); }
inline Index bytesOf(const xmp_rt_reduction& reduction) { return reduction.count * elementBytes(reduction); }
bool isIdempotent(xmp_rt_operator op);
inline bool isMaximum(xmp_rt_operator op) { return op == XMP_RT_MAX || op == XMP_RT_FMAX; }
inline bool isExtreme(xmp_rt_operator op) { return isMaximum(op) || op == XMP_RT_MIN || op == XMP_RT_FMIN; }
inline bool letsNanPrevail(xmp_rt_operator op) { return op == XMP_RT_MAX || op == XMP_RT_MIN; }
/// For a reduction or an update: whether the order of its terms could show in its result.
inline constexpr auto kRoundsByOrder = [](const auto& each) {
  return each.type >= XMP_RT_F32 && !isIdempotent(each.op);
};

/// Whether every element is the operator's identity.
bool isClear(const xmp_rt_reduction& reduction);
bool holdsNan(const xmp_rt_reduction& reduction);
/// Whether folding in one value gives that value, and folding in the identity changes nothing, in every
/// element.
bool prevails(const xmp_rt_reduction& reduction, const void* value);

/// Sets a variable to its operator's identity.
void clear(const xmp_rt_reduction& reduction);
/// Folds `reduction.count` elements at `part` into the variable.
void combine(const xmp_rt_reduction& reduction, const void* part);
/// The same, but where `part` holds the identity, the variable's bytes are left alone: they may be of another
/// type.
void combineChanged(const xmp_rt_reduction& reduction, const void* part);

}  // namespace xmp
