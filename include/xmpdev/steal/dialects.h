/* What protocol.h needs of C++, CUDA and OpenCL C.

   All but xmp_peek() are sequentially consistent: among a domain's groups, or among all domains if `is_far`.
   xmp_peek() orders nothing, so it gives only hints. XMP_THREADS is the size of a group. */
#pragma once

#include "memory.h"

#if defined __CUDACC__

#define XMP_THREADS 32
#define XMP_STEP static __device__ __forceinline__
#define XMP_GLOBAL
#define XMP_LOCAL
#define XMP_OF_GROUP __shared__
#define XMP_SYNC() __syncthreads()
#define XMP_CLAIM(top) atomicAdd(top, 1U)

XMP_STEP void xmp_fence(int is_far) { is_far ? __threadfence_system() : __threadfence(); }
XMP_STEP unsigned xmp_peek(const unsigned* word) { return *(const volatile unsigned*)word; }
XMP_STEP unsigned xmp_load(const unsigned* word, int is_far) {
  xmp_fence(is_far);
  const unsigned value = xmp_peek(word);
  xmp_fence(is_far);
  return value;
}
XMP_STEP void xmp_store(unsigned* word, unsigned value, int is_far) {
  xmp_fence(is_far);
  *(volatile unsigned*)word = value;
}
XMP_STEP int xmp_swap(unsigned* word, unsigned old, unsigned value, int is_far) {
  xmp_fence(is_far);
  const unsigned seen = is_far ? atomicCAS_system(word, old, value) : atomicCAS(word, old, value);
  xmp_fence(is_far);
  return seen == old;
}
XMP_STEP void xmp_add(unsigned* word, int amount) {
  xmp_fence(0);
  atomicAdd(word, amount);
}
XMP_STEP void xmp_rest(long tries) { __nanosleep(tries < 16 ? 100 : 2000); }

#elif defined __OPENCL_VERSION__

#define XMP_STEP static inline __attribute__((always_inline))
#define XMP_GLOBAL __global
/* A CPU device would run a group's threads one after another. */
#if defined XMP_DEVICE && !defined XMP_AS_GPU
#define XMP_THREADS 1
#else
#define XMP_THREADS 32
#define XMP_LOCAL __local
#define XMP_OF_GROUP __local
#define XMP_SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define XMP_CLAIM(top) atomic_inc(top)
#endif

XMP_STEP unsigned xmp_peek(const __global unsigned* word) { return *(const volatile __global unsigned*)word; }
XMP_STEP void xmp_rest(long tries) {}

#ifdef XMP_MAPS_HOST
#if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_atomic_scope_all_devices
#define XMP_SCOPE(is_far) ((is_far) ? memory_scope_all_svm_devices : memory_scope_device)
#else
#define XMP_SCOPE(is_far) memory_scope_device /* A CPU device has no narrower one. */
#endif
XMP_STEP unsigned xmp_load(__global unsigned* word, int is_far) {
  return atomic_load_explicit((__global atomic_uint*)word, memory_order_seq_cst, XMP_SCOPE(is_far));
}
XMP_STEP void xmp_store(__global unsigned* word, unsigned value, int is_far) {
  atomic_store_explicit((__global atomic_uint*)word, value, memory_order_seq_cst, XMP_SCOPE(is_far));
}
XMP_STEP int xmp_swap(__global unsigned* word, unsigned old, unsigned value, int is_far) {
  return atomic_compare_exchange_strong_explicit((__global atomic_uint*)word, &old, value,
                                                 memory_order_seq_cst, memory_order_seq_cst,
                                                 XMP_SCOPE(is_far));
}
XMP_STEP void xmp_add(__global unsigned* word, int amount) {
  atomic_fetch_add_explicit((__global atomic_uint*)word, (unsigned)amount, memory_order_seq_cst,
                            XMP_SCOPE(0));
}
#else
/* mem_fence() orders only what the group itself sees, which is enough on a CPU but not on a GPU. */
#if __OPENCL_C_VERSION__ == 200 || \
    (defined __opencl_c_atomic_scope_device && defined __opencl_c_atomic_order_seq_cst)
#define XMP_FENCE() atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)
#elif defined __NV_CL_C_VERSION
#define XMP_FENCE() __asm__ volatile("membar.gl;" ::: "memory")
#elif defined XMP_DEVICE
#define XMP_FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#else
#error this device has no fence among its groups, which stealing needs
#endif
#define XMP_FENCED(operation)        \
  XMP_FENCE();                       \
  const unsigned seen = (operation); \
  XMP_FENCE()
XMP_STEP unsigned xmp_load(__global unsigned* word, int is_far) {
  XMP_FENCED(atomic_or(word, 0U));
  return seen;
}
XMP_STEP void xmp_store(__global unsigned* word, unsigned value, int is_far) {
  XMP_FENCED(atomic_xchg(word, value));
}
XMP_STEP int xmp_swap(__global unsigned* word, unsigned old, unsigned value, int is_far) {
  XMP_FENCED(atomic_cmpxchg(word, old, value));
  return seen == old;
}
XMP_STEP void xmp_add(__global unsigned* word, int amount) { XMP_FENCED(atomic_add(word, (unsigned)amount)); }
#endif

#else

#define XMP_THREADS 1
#define XMP_STEP [[gnu::always_inline]] inline
#define XMP_GLOBAL
#define XMP_GROWS

/* Doubles a full stack, and keeps each task at its position. Returns 0 if there is no memory for that. */
extern "C" int xmp_rt_grow_stack(xmp_domain* domain, xmp_group* group);
extern "C" void xmp_rt_yield();

// NOLINTBEGIN(readability-non-const-parameter): it does not see that the builtins write.
XMP_STEP unsigned xmp_peek(const unsigned* word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }
XMP_STEP unsigned xmp_load(const unsigned* word, int) { return __atomic_load_n(word, __ATOMIC_SEQ_CST); }
XMP_STEP void xmp_store(unsigned* word, unsigned value, int) {
  __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}
XMP_STEP int xmp_swap(unsigned* word, unsigned old, unsigned value, int) {
  return __atomic_compare_exchange_n(word, &old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
XMP_STEP void xmp_add(unsigned* word, int amount) { __atomic_fetch_add(word, amount, __ATOMIC_SEQ_CST); }
// NOLINTEND(readability-non-const-parameter)
XMP_STEP void xmp_rest(long tries) {
  if (tries >= 16) xmp_rt_yield();
}

#endif

#if XMP_THREADS == 1
#define XMP_LOCAL
#define XMP_OF_GROUP
#define XMP_SYNC()
#define XMP_CLAIM(top) (*(top))++
#endif
