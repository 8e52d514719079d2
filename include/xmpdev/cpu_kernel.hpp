// What generated CPU kernels use. Clang compiles it, and it includes no system header, to compile fast.
#pragma once

#include "abi.h"
#include "lane_math.hpp"
#include "lane_memory.hpp"

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

namespace xmp {

template <class T>
XMP_INLINE T argument(void* const* arguments, int position) {
  T value;
  __builtin_memcpy(&value, arguments[position], sizeof value);
  return value;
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

/// Zeroed room for a packed operand or a large private array, aligned for the widest vectors.
template <class T>
class Scratch {
 public:
  explicit Scratch(long count) : memory_(__builtin_calloc((count * sizeof(T)) + kAlignment, 1)) {
    if (memory_ == nullptr) __builtin_abort();
  }
  ~Scratch() { __builtin_free(memory_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  XMP_INLINE T& operator[](long index) const {
    return static_cast<T*>(__builtin_align_up(memory_, kAlignment))[index];
  }

 private:
  static constexpr int kAlignment = alignof(T) > 64 ? alignof(T) : 64;
  void* memory_;
};

#ifdef __x86_64__
template <auto Kernel>
XMP_AVX2 void withAvx2(void* const* arguments) {
  Kernel(arguments);
}

template <auto Kernel>
XMP_AVX512 void withAvx512(void* const* arguments) {
  Kernel(arguments);
}
#endif

/// Runs the form of a kernel, for 16, 32 or 64 bytes of lanes, that suits this processor.
template <auto Portable, auto Avx2, auto Avx512>
void dispatch(void* const* arguments) {
#ifdef __x86_64__
  __builtin_cpu_init();  // A lender has run no constructor.
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return withAvx512<Avx512>(arguments);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return withAvx2<Avx2>(arguments);
#endif
  Portable(arguments);
}

}  // namespace xmp

// A large file is compiled in three parts at once: 1 has all but the forms for AVX2 and AVX-512, which are 2
// and 3.
#define XMP_HAS_DESCRIPTORS (XMP_PART < 2)
#if !defined __x86_64__ || !defined XMP_PART
#define XMP_FORMS_OF(run)
#elif XMP_PART == 1
#define XMP_FORMS_OF(run)                                    \
  extern template void xmp::withAvx2<run<32>>(void* const*); \
  extern template void xmp::withAvx512<run<64>>(void* const*);
#elif XMP_PART == 2
#define XMP_FORMS_OF(run) template void xmp::withAvx2<run<32>>(void* const*);
#else
#define XMP_FORMS_OF(run) template void xmp::withAvx512<run<64>>(void* const*);
#endif
