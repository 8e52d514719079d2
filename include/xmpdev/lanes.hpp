// Values in SIMD lanes, for generated CPU kernels.
#pragma once

#define XMP_INLINE [[gnu::always_inline]] inline
#define XMP_AVX2 [[gnu::target("avx2,fma")]]
#define XMP_AVX512 [[gnu::target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw")]]

namespace xmp {

/// One value for each of W iterations. A mask is Lanes<int, W>, each lane 0 or -1.
template <class T, int W>
using Lanes __attribute__((ext_vector_type(W))) = T;

template <int W, class T>
XMP_INLINE Lanes<T, W> splat(T value) {
  return value;
}

// Clang inlines these helpers before it simplifies them, and a loop costs it far more in a long kernel than
// straight code does. So what is always unrolled is written as a pack expansion.
template <class T, T... Number>
struct Numbers {};
template <int Count>
using FirstNumbers = __make_integer_seq<Numbers, int, Count>;

template <class T, class Sequence>
constexpr int kInLanes = 0;
template <class T, int... Number>
constexpr Lanes<T, sizeof...(Number)> kInLanes<T, Numbers<int, Number...>>{static_cast<T>(Number)...};

template <int W, class T>
XMP_INLINE Lanes<T, W> ascending(T first) {
  return first + kInLanes<T, FirstNumbers<W>>;
}

template <int W, class Comparison>
XMP_INLINE Lanes<int, W> mask(Comparison comparison) {
  return __builtin_convertvector(comparison, Lanes<int, W>);
}

/// The mask of the first `count` lanes.
template <int W>
XMP_INLINE Lanes<int, W> leading(long count) {
  return ascending<W>(0) < static_cast<int>(count < W ? count : W);
}

template <int W, class Values>
XMP_INLINE Values select(Lanes<int, W> chosen, Values yes, Values no) {
  return __builtin_convertvector(chosen, decltype(yes < no)) < 0 ? yes : no;
}

template <int W>
XMP_INLINE bool any(Lanes<int, W> lanes) {
  return __builtin_reduce_or(lanes) < 0;
}

template <int W>
XMP_INLINE bool all(Lanes<int, W> lanes) {
  return __builtin_reduce_and(lanes) < 0;
}

/// A bit for each active lane.
template <int W>
XMP_INLINE unsigned bitsOf(Lanes<int, W> active) {
  return __builtin_reduce_or(active & (splat<W>(1) << ascending<W>(0)));
}

/// 0 if there is none.
template <int W>
XMP_INLINE int lastActive(Lanes<int, W> active) {
  return __builtin_reduce_max(active & ascending<W>(0));
}

/// Gives the inactive lanes the value of an active one, which there must be.
template <int W, class T>
XMP_INLINE Lanes<T, W> filled(Lanes<int, W> active, Lanes<T, W> values) {
  if (all<W>(active)) [[likely]]
    return values;
  return select<W>(active, values, splat<W>(values[lastActive<W>(active)]));
}

template <int W, class T>
XMP_INLINE bool consecutive(Lanes<T, W> values) {
  return all<W>(mask<W>(values == ascending<W>(values[0])));
}

/// Processors divide no integers in lanes, but a double holds the quotient of 32 bits exactly enough.
template <int W, class T>
XMP_INLINE Lanes<T, W> quotient(Lanes<T, W> dividend, Lanes<T, W> divisor) {
#pragma float_control(precise, on)
  if constexpr (sizeof(T) > 4) return dividend / divisor;
  return __builtin_convertvector(__builtin_convertvector(dividend, Lanes<double, W>) /
                                     __builtin_convertvector(divisor, Lanes<double, W>),
                                 Lanes<T, W>);
}

/// Most remainders wrap a subscript that is at most one period too high.
template <int W, class T>
XMP_INLINE Lanes<T, W> remainder(Lanes<T, W> dividend, Lanes<T, W> divisor) {
  const Lanes<T, W> wrapped = dividend < divisor ? dividend : dividend - divisor;
  if (all<W>(mask<W>((dividend >= 0) & (wrapped >= 0) & (wrapped < divisor)))) [[likely]]
    return wrapped;
  return dividend - (quotient<W>(dividend, divisor) * divisor);
}

}  // namespace xmp
