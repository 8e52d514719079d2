// What generated CPU kernels use. Clang compiles it, and it includes no system header, to compile fast.
#pragma once

#include "abi.h"

#define XMP_INLINE [[gnu::always_inline]] inline
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

namespace xmp {

template <class T>
XMP_INLINE T argument(void* const* arguments, int position) {
  T value;
  __builtin_memcpy(&value, arguments[position], sizeof value);
  return value;
}

/// One value for each of W iterations. A mask is Lanes<int, W>, each lane 0 or -1.
template <class T, int W>
using Lanes __attribute__((ext_vector_type(W))) = T;

template <int W, class T>
XMP_INLINE Lanes<T, W> load(const T& first) {
  Lanes<T, W> lanes;
  __builtin_memcpy(&lanes, &first, sizeof lanes);
  return lanes;
}

template <int W, class T>
XMP_INLINE void store(T& first, Lanes<T, W> lanes) {
  __builtin_memcpy(&first, &lanes, sizeof lanes);
}

template <int W, class T>
XMP_INLINE Lanes<T, W> splat(T value) {
  return value;
}

template <int W, class T>
XMP_INLINE Lanes<T, W> ascending(T first) {
  Lanes<T, W> steps;
  for (int lane = 0; lane < W; ++lane) steps[lane] = lane;
  return first + steps;
}

template <int W, class Comparison>
XMP_INLINE Lanes<int, W> mask(Comparison comparison) {
  return __builtin_convertvector(comparison, Lanes<int, W>);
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

/// A `device atomic` statement.
template <class T, class Combine>
XMP_INLINE void update(T& target, T operand, Combine combine) {
  if (xmp_rt_updates_meet == 0) return void(target = combine(target, operand));
  T old;
  __atomic_load(&target, &old, __ATOMIC_RELAXED);
  T next = combine(old, operand);
  while (!__atomic_compare_exchange(&target, &old, &next, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    next = combine(old, operand);
}

/// Room for a packed operand or a large private array, aligned for the widest vectors.
template <class T>
class Scratch {
 public:
  explicit Scratch(long count) : memory_(__builtin_malloc((count * sizeof(T)) + kAlignment)) {
    if (memory_ == nullptr) __builtin_abort();
  }
  ~Scratch() { __builtin_free(memory_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  XMP_INLINE T& operator[](long index) const {
    return static_cast<T*>(__builtin_align_up(memory_, kAlignment))[index];
  }

 private:
  static constexpr int kAlignment = 64;
  void* memory_;
};

#ifdef __x86_64__
template <auto Kernel>
[[gnu::target("avx2,fma")]] void withAvx2(void* const* arguments) {
  Kernel(arguments);
}

template <auto Kernel>
[[gnu::target("avx2,fma,avx512f,avx512vl,avx512dq,avx512bw")]] void withAvx512(void* const* arguments) {
  Kernel(arguments);
}
#endif

/// Runs the form of a kernel, for 16, 32 or 64 bytes of lanes, that suits this processor.
template <auto Portable, auto Avx2, auto Avx512>
void dispatch(void* const* arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return withAvx512<Avx512>(arguments);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return withAvx2<Avx2>(arguments);
#endif
  Portable(arguments);
}

}  // namespace xmp
