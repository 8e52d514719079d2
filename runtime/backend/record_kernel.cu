// Carries out a RecordCopy, with a thread for each word. nvcc compiles this, and record_kernel.cpp holds its text
// for OpenCL. It combines values as base/reduction.cpp does.
#ifdef __CUDACC__
#include <math.h>
enum {
#define XMP_TYPE(name, type) XMP_RT_##name,
#include "types.def"
};
enum {
#define XMP_REDUCTION(name, spelling, idempotent) XMP_RT_##name,
#include "reductions.def"
};
#define FUNCTION static __device__
#define GLOBAL
#define POINTER(name) char* name
#define START(name) name
#define THREAD ((long)blockIdx.x * blockDim.x + threadIdx.x)
#define THREADS ((long)gridDim.x * blockDim.x)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define FUNCTION static
#define GLOBAL __global
#define POINTER(name) __global char *name, long name##Offset
#define START(name) (name + name##Offset)
#define THREAD ((long)get_global_id(0))
#define THREADS ((long)get_global_size(0))
#endif

enum { PACK = -1, UNPACK = -2 };

#define IS_MAXIMUM(op) (op == XMP_RT_MAX || op == XMP_RT_FMAX)
#define LOGIC_OR_EXTREME(op, a, b)        \
  (op == XMP_RT_AND  ? a != 0 && b != 0   \
   : op == XMP_RT_OR ? a != 0 || b != 0   \
   : IS_MAXIMUM(op)  ? (a < b ? b : a)    \
                     : (b < a ? b : a))

#define INTEGERS(name, Type)                                                    \
  FUNCTION Type name(long op, Type a, Type b) {                                 \
    if (op == XMP_RT_SUM) return (unsigned long)a + (unsigned long)b;           \
    if (op == XMP_RT_PRODUCT) return (unsigned long)a * (unsigned long)b;       \
    if (op == XMP_RT_BIT_AND) return a & b;                                     \
    if (op == XMP_RT_BIT_OR) return a | b;                                      \
    if (op == XMP_RT_BIT_XOR) return a ^ b;                                     \
    return LOGIC_OR_EXTREME(op, a, b);                                          \
  }
INTEGERS(combineSigned, long)
INTEGERS(combineUnsigned, unsigned long)

#define REALS(name, Type)                                                                         \
  FUNCTION Type name(long op, Type a, Type b) {                                                   \
    if (op == XMP_RT_SUM) return a + b;                                                           \
    if (op == XMP_RT_PRODUCT) return a * b;                                                       \
    if (op == XMP_RT_AND || op == XMP_RT_OR || (a == a && b == b)) return LOGIC_OR_EXTREME(op, a, b); \
    const Type unordered = b != b ? b : a, other = b != b ? a : b;                                \
    const Type identity = IS_MAXIMUM(op) ? -INFINITY : INFINITY;                                  \
    return op == XMP_RT_MAX || op == XMP_RT_MIN || other == identity ? unordered : other;         \
  }
REALS(combineFloats, float)
REALS(combineDoubles, double)

// `Bits` is the unsigned integer of the same size. `op` is the same in all threads, so none diverge.
#define WORD(name, Type, Bits, combine)                              \
  case name: {                                                       \
    GLOBAL Type* const own = (GLOBAL Type*)START(records) + place;   \
    GLOBAL Type* const given = (GLOBAL Type*)START(packed) + word;   \
    if (op == PACK) {                                                \
      *given = *own;                                                 \
    } else if (op == UNPACK) {                                       \
      *own = *given;                                                 \
    } else if (*(GLOBAL Bits*)given != (Bits)identity) {             \
      *own = (Type)combine(op, *own, *given);                        \
    }                                                                \
    break;                                                           \
  }

#ifdef __CUDACC__
static __global__ void xmp_copy_records(
#else
__kernel void xmp_copy_records(
#endif
    long width, long isListed, long type, long op, long identity, POINTER(records), POINTER(packed),
    POINTER(list), long first, long end, long earlier) {
  for (long word = first + THREAD; word < end; word += THREADS) {
    const long place = isListed ? ((GLOBAL const int*)START(list))[word / width] * width + word % width : word;
    switch (type) {
      WORD(XMP_RT_I8, signed char, unsigned char, combineSigned)
      WORD(XMP_RT_U8, unsigned char, unsigned char, combineUnsigned)
      WORD(XMP_RT_I16, short, unsigned short, combineSigned)
      WORD(XMP_RT_U16, unsigned short, unsigned short, combineUnsigned)
      WORD(XMP_RT_I32, int, unsigned, combineSigned)
      WORD(XMP_RT_U32, unsigned, unsigned, combineUnsigned)
      WORD(XMP_RT_I64, long, unsigned long, combineSigned)
      WORD(XMP_RT_U64, unsigned long, unsigned long, combineUnsigned)
      WORD(XMP_RT_F32, float, unsigned, combineFloats)
      WORD(XMP_RT_F64, double, unsigned long, combineDoubles)
    }
  }
}

#ifdef __CUDACC__
// As xmp_rt_kernel's `cuda`.
extern "C" const void* const kRecordKernelOnCuda[] = {(const void*)xmp_copy_records, nullptr};
#endif
