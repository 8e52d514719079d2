// What generated CPU kernels use. Clang compiles it, and it includes no system header, to compile fast.
#pragma once

#include "abi.h"
#include "lane_math.hpp"
#include "lane_memory.hpp"
#include "race.hpp"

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

/// A thread's stack of room for Scratch, which it keeps from kernel to kernel: new pages would each cost a
/// fault.
class Arena {
 public:
  char* take(unsigned long bytes) {
    if (used_ == 0 && size_ < wanted_ && wanted_ <= kMostKept) {
      __builtin_free(memory_);
      memory_ = zeroed(size_ = wanted_);
    }
    used_ += bytes;
    wanted_ = used_ > wanted_ && used_ <= kMostKept ? used_ : wanted_;
    return used_ > size_ ? zeroed(bytes)
                         : static_cast<char*>(__builtin_memset(memory_ + used_ - bytes, 0, bytes));
  }
  void giveBack(char* room, unsigned long bytes) {
    if (used_ > size_) __builtin_free(room);
    used_ -= bytes;
  }

 private:
  static constexpr unsigned long kMostKept = 8UL << 20;
  static char* zeroed(unsigned long bytes) {
    void* room = __builtin_calloc(bytes, 1);
    if (room == nullptr) __builtin_abort();
    return static_cast<char*>(room);
  }

  char* memory_ = nullptr;
  unsigned long size_ = 0, used_ = 0, wanted_ = 0;
};
[[gnu::visibility("hidden")]] inline constinit thread_local Arena arena;

/// Zeroed room for a packed operand or a large private array, aligned for the widest vectors.
template <class T>
class Scratch {
 public:
  explicit Scratch(long count) : bytes_((count * sizeof(T)) + kAlignment), memory_(take(bytes_)) {}
  XMP_INLINE ~Scratch() { arena.giveBack(memory_, bytes_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  XMP_INLINE T& operator[](long index) const {
    return reinterpret_cast<T*>(__builtin_align_up(memory_, kAlignment))[index];
  }

 private:
  static constexpr int kAlignment = alignof(T) > 64 ? alignof(T) : 64;
  /// The attribute tells the optimiser that nothing else names the room.
  [[gnu::noinline, gnu::malloc]] static char* take(unsigned long bytes) { return arena.take(bytes); }

  unsigned long bytes_;
  char* memory_;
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

template <auto Kernel>
[[clang::optnone]] void unoptimised(void* const* arguments) {
  Kernel(arguments);
}

/// Runs the form of a kernel, for 16, 32 or 64 bytes of lanes, that suits this processor.
template <auto Portable, auto Avx2, auto Avx512>
void dispatch(void* const* arguments) {
  __builtin_cpu_init();  // A lender has run no constructor.
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw"))
    return Avx512(arguments);
  __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? Avx2(arguments) : Portable(arguments);
}
#endif

}  // namespace xmp

// XMP_DISPATCH is a kernel's entry. If `-march` names a processor, it has only the form for that. Otherwise
// it has one for each width, or, if `every` is 0, that for AVX2. Older processors then run
// `plainest`, the kernel's shortest form, without optimisation.
//
// A large file is compiled in three parts at once: 1 has all but the forms for AVX2 and AVX-512, which are 2
// and 3.
#define XMP_HAS_DESCRIPTORS (XMP_PART < 2)
#if XMP_PART == 1 || XMP_PART == 3
#define XMP_AVX2_FORM(run) extern template void xmp::withAvx2<run<32>>(void* const*);
#else
#define XMP_AVX2_FORM(run) template void xmp::withAvx2<run<32>>(void* const*);
#endif
#if XMP_PART == 1 || XMP_PART == 2
#define XMP_AVX512_FORM(run) extern template void xmp::withAvx512<run<64>>(void* const*);
#else
#define XMP_AVX512_FORM(run) template void xmp::withAvx512<run<64>>(void* const*);
#endif

#ifndef __x86_64__
#define XMP_DISPATCH(run, every, plainest) run<16>
#define XMP_FORMS_OF(run, every)
#elif defined __AVX512VL__ && defined __AVX512DQ__ && defined __AVX512BW__
#define XMP_DISPATCH(run, every, plainest) withAvx512<run<64>>
#define XMP_FORMS_OF(run, every) XMP_AVX512_FORM(run)
#elif defined __AVX2__ && defined __FMA__
#define XMP_DISPATCH(run, every, plainest) withAvx2<run<32>>
#define XMP_FORMS_OF(run, every) XMP_AVX2_FORM(run)
#else
#define XMP_DISPATCH(run, every, plainest) XMP_DISPATCH_##every(run, plainest)
#define XMP_DISPATCH_0(run, plainest) \
  dispatch<unoptimised<plainest<16>>, withAvx2<run<32>>, withAvx2<run<32>>>
#define XMP_DISPATCH_1(run, plainest) dispatch<run<16>, withAvx2<run<32>>, withAvx512<run<64>>>
#define XMP_FORMS_OF(run, every) XMP_FORMS_##every(run)
#define XMP_FORMS_0(run) XMP_AVX2_FORM(run)
#define XMP_FORMS_1(run) XMP_AVX2_FORM(run) XMP_AVX512_FORM(run)
#endif
