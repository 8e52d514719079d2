#include "core/reduction.h"

#include <array>
#include <concepts>
#include <limits>

namespace xmp {
namespace {

/// The compiler admits only the operators that a type has.
template <class T>
T apply(xmp_rt_operator op, T a, T b) {
  if constexpr (std::integral<T>) {
    if (op == XMP_RT_BIT_AND) return static_cast<T>(a & b);
    if (op == XMP_RT_BIT_OR) return static_cast<T>(a | b);
    if (op == XMP_RT_BIT_XOR) return static_cast<T>(a ^ b);
  }
  if constexpr (std::totally_ordered<T>) {
    if (op == XMP_RT_MAX) return std::max(a, b);
    if (op == XMP_RT_MIN) return std::min(a, b);
    if (op == XMP_RT_AND) return static_cast<T>(a != T() && b != T());
    if (op == XMP_RT_OR) return static_cast<T>(a != T() || b != T());
  }
  const auto result = op == XMP_RT_SUM ? a + b : a * b;
  return static_cast<T>(result);
}

template <class T>
T identityOf(xmp_rt_operator op) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>)
    if (op == XMP_RT_MAX || op == XMP_RT_MIN)
      return op == XMP_RT_MAX ? -Limits::infinity() : Limits::infinity();
  if constexpr (std::integral<T>) {
    if (op == XMP_RT_MAX || op == XMP_RT_MIN) return op == XMP_RT_MAX ? Limits::min() : Limits::max();
    if (op == XMP_RT_BIT_AND) return static_cast<T>(-1);
  }
  return T(op == XMP_RT_PRODUCT || op == XMP_RT_AND);
}

}  // namespace

Index sizeOf(xmp_rt_type type) {
  Index bytes = 0;
  withType(type, [&]<class T>(T*) { bytes = sizeof(T); });
  return bytes;
}

bool isIdempotent(xmp_rt_operator op) {
  constexpr std::array kIdempotent{
#define XMP_REDUCTION(name, spelling, idempotent) idempotent,
#include "reductions.def"
  };
  return kIdempotent[op] != 0;
}

void clear(const xmp_rt_reduction& reduction) {
  withType(reduction.type, [&]<class T>(T*) {
    std::fill_n(static_cast<T*>(reduction.data), reduction.count, identityOf<T>(reduction.op));
  });
}

void combineChanged(const xmp_rt_reduction& reduction, const void* part) {
  withType(reduction.type, [&]<class T>(T*) {
    const T identity = identityOf<T>(reduction.op);
    T* whole = static_cast<T*>(reduction.data);
    for (Index k = 0; k < reduction.count; ++k)
      if (const T term = static_cast<const T*>(part)[k]; term != identity)
        whole[k] = apply(reduction.op, whole[k], term);
  });
}

void combine(const xmp_rt_reduction& reduction, const void* part) {
  withType(reduction.type, [&]<class T>(T*) {
    T* whole = static_cast<T*>(reduction.data);
    for (Index k = 0; k < reduction.count; ++k)
      whole[k] = apply(reduction.op, whole[k], static_cast<const T*>(part)[k]);
  });
}

}  // namespace xmp
