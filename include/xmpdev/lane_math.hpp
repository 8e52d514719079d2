// <math.h> in SIMD lanes, from glibc's libmvec, for generated CPU kernels.
#pragma once

#include "lanes.hpp"

namespace xmp {

using VectorFunction = void();

#ifdef __x86_64__
// Clang 19 passes wide vectors in memory unless the whole file is compiled for them, whereas libmvec takes
// them in registers. So these make the calls: `*x = function(*x, *y)`.
#define XMP_VECTOR_CALL(name, vector)                                                             \
  [[gnu::naked]] inline void name(void* /*x*/, const void* /*y*/, VectorFunction* /*function*/) { \
    asm("push %rdi; vmovups (%rdi), %" #vector "0; vmovups (%rsi), %" #vector                     \
        "1; call *%rdx; pop %rdi;"                                                                \
        "vmovups %" #vector "0, (%rdi); ret");                                                    \
  }
XMP_AVX2 XMP_VECTOR_CALL(callWith16Bytes, xmm);
XMP_AVX2 XMP_VECTOR_CALL(callWith32Bytes, ymm);
XMP_AVX512 XMP_VECTOR_CALL(callWith64Bytes, zmm);
#endif

/// Applies a function to lanes: its `Forms` for 16, 32 and 64 bytes where they can run, else `scalar`.
template <int Bytes, int W, VectorFunction*... Forms, class T, class Scalar>
XMP_INLINE Lanes<T, W> applied(Lanes<T, W> x, Lanes<T, W> y, Scalar scalar) {
#ifdef __x86_64__
  if constexpr (Bytes > 16 && sizeof x >= 16) {
    constexpr int kPiece = sizeof x < Bytes ? sizeof x : Bytes;
    constexpr VectorFunction* kForms[]{Forms...};
    constexpr decltype(&callWith16Bytes) kCalls[]{callWith16Bytes, callWith32Bytes, callWith64Bytes};
    for (unsigned at = 0; at < sizeof x; at += kPiece)
      kCalls[kPiece / 32](reinterpret_cast<char*>(&x) + at, reinterpret_cast<char*>(&y) + at,
                          kForms[kPiece / 32]);
    return x;
  }
#endif
  for (int lane = 0; lane < W; ++lane) x[lane] = scalar(x[lane], y[lane]);
  return x;
}

}  // namespace xmp

/// Defines `name##InLanes`. `v` has a letter for each argument, and the rest names them: `x`, or `x, y`.
#define XMP_LANE_FUNCTION(name, v, ...)                                                                  \
  extern "C" VectorFunction _ZGVbN2##v##_##name, _ZGVdN4##v##_##name, _ZGVeN8##v##_##name,               \
      _ZGVbN4##v##_##name##f, _ZGVdN8##v##_##name##f, _ZGVeN16##v##_##name##f;                           \
  template <int Bytes, int W, class T>                                                                   \
  XMP_INLINE Lanes<T, W> name##InLanes(Lanes<T, W> first, Lanes<T, W> second = {}) {                     \
    if constexpr (sizeof(T) == 4)                                                                        \
      return applied<Bytes, W, _ZGVbN4##v##_##name##f, _ZGVdN8##v##_##name##f, _ZGVeN16##v##_##name##f>( \
          first, second, [](T x, T y) { return __builtin_##name##f(__VA_ARGS__); });                     \
    else                                                                                                 \
      return applied<Bytes, W, _ZGVbN2##v##_##name, _ZGVdN4##v##_##name, _ZGVeN8##v##_##name>(           \
          first, second, [](T x, T y) { return __builtin_##name(__VA_ARGS__); });                        \
  }
