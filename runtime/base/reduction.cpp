#include "base/reduction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>
#include <span>

namespace xmp {
namespace {

/// A message may hold terms of several types, one after another, so they need not be aligned.
template <class T>
T termAt(const void* terms, Index number) {
  T term{};
  std::memcpy(&term, static_cast<const char*>(terms) + (number * sizeof(T)), sizeof(T));
  return term;
}

template <class T>
T identityOf(xmp_rt_operator op) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::floating_point<T>)
    if (isExtreme(op)) return isMaximum(op) ? -Limits::infinity() : Limits::infinity();
  if constexpr (std::integral<T>) {
    if (isExtreme(op)) return isMaximum(op) ? Limits::min() : Limits::max();
    if (op == XMP_RT_BIT_AND) return static_cast<T>(-1);
  }
  return T(op == XMP_RT_PRODUCT || op == XMP_RT_AND);
}

/// The compiler admits only the operators that a type has.
template <class T>
T apply(xmp_rt_operator op, T a, T b) {
  if constexpr (std::integral<T>) {
    if (op == XMP_RT_BIT_AND) return static_cast<T>(a & b);
    if (op == XMP_RT_BIT_OR) return static_cast<T>(a | b);
    if (op == XMP_RT_BIT_XOR) return static_cast<T>(a ^ b);
  }
  if constexpr (std::floating_point<T>)
    if (isExtreme(op) && std::isunordered(a, b)) {
      if (std::isnan(b)) std::swap(a, b);
      return letsNanPrevail(op) || b == identityOf<T>(op) ? a : b;
    }
  if constexpr (std::totally_ordered<T>) {
    if (isExtreme(op)) return isMaximum(op) ? std::max(a, b) : std::min(a, b);
    if (op == XMP_RT_AND) return static_cast<T>(a != T() && b != T());
    if (op == XMP_RT_OR) return static_cast<T>(a != T() || b != T());
  }
  // Parts of a signed total may overflow where the serial one does not.
  using Wrapping = std::conditional_t<std::integral<T>, unsigned long, T>;
  const auto x = static_cast<Wrapping>(a);  // NOLINT(bugprone-signed-char-misuse)
  const auto y = static_cast<Wrapping>(b);  // NOLINT(bugprone-signed-char-misuse)
  const auto result = op == XMP_RT_SUM ? x + y : x * y;
  return static_cast<T>(result);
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

bool isClear(const xmp_rt_reduction& reduction) {
  bool all = false;
  withType(reduction.type, [&]<class T>(T*) {
    all = std::ranges::count(std::span(static_cast<const T*>(reduction.data), reduction.count),
                             identityOf<T>(reduction.op)) == reduction.count;
  });
  return all;
}

bool holdsNan(const xmp_rt_reduction& reduction) {
  bool found = false;
  withType(reduction.type, [&]<class T>(T*) {
    if constexpr (std::floating_point<T>)
      found = std::ranges::any_of(std::span(static_cast<const T*>(reduction.data), reduction.count),
                                  [](T each) { return std::isnan(each); });
  });
  return found;
}

bool prevails(const xmp_rt_reduction& reduction, const void* value) {
  bool always = false;
  withType(reduction.type, [&]<class T>(T*) {
    const T term = *static_cast<const T*>(value);
    always =
        std::ranges::all_of(std::span(static_cast<const T*>(reduction.data), reduction.count), [&](T each) {
          return apply(reduction.op, each, term) == term &&
                 apply(reduction.op, each, identityOf<T>(reduction.op)) == each;
        });
  });
  return always;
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
      if (const T term = termAt<T>(part, k); term != identity) whole[k] = apply(reduction.op, whole[k], term);
  });
}

void combine(const xmp_rt_reduction& reduction, const void* part) {
  withType(reduction.type, [&]<class T>(T*) {
    T* whole = static_cast<T*>(reduction.data);
    for (Index k = 0; k < reduction.count; ++k) whole[k] = apply(reduction.op, whole[k], termAt<T>(part, k));
  });
}

}  // namespace xmp
