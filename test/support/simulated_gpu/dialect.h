// CUDA C++ as plain C++, for the simulated GPU. Every source starts with it. It has only what our kernels
// use, so anything else does not compile.
#pragma once

#include <cuda_runtime.h>
#include <math.h>

#include <tuple>

#include "interface.h"

#undef __global__
#undef __device__
#undef __shared__
#undef __forceinline__
#undef __launch_bounds__
#define __CUDACC__ 1
#define __CUDA_ARCH__ 900
// The plug-in knows kernels and shared variables by their sections. It sees only a kernel's own body.
#define __global__ __attribute__((section(".text.kernel"), flatten, noinline))
#define __device__ __attribute__((always_inline))
#define __shared__ __attribute__((section(".data.shared"))) static
#define __forceinline__ inline
#define __launch_bounds__(...)

#define threadIdx simulatedGpuIndex(simulated_gpu::Index::Thread)
#define blockIdx simulatedGpuIndex(simulated_gpu::Index::Block)
#define blockDim simulatedGpuIndex(simulated_gpu::Index::BlockSize)
#define gridDim simulatedGpuIndex(simulated_gpu::Index::GridSize)
#define __syncthreads() simulatedGpuBarrier(__COUNTER__)

template <class Left, class Right>
__device__ inline std::common_type_t<Left, Right> min(Left left, Right right) {
  if constexpr (std::is_floating_point_v<decltype(left + right)>) return fmin(left, right);
  return right < left ? right : left;
}
template <class Left, class Right>
__device__ inline std::common_type_t<Left, Right> max(Left left, Right right) {
  if constexpr (std::is_floating_point_v<decltype(left + right)>) return fmax(left, right);
  return left < right ? right : left;
}

__device__ inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
__device__ inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
__device__ inline long long __double_as_longlong(double value) {
  return __builtin_bit_cast(long long, value);
}
__device__ inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
__device__ inline int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }

__device__ inline void __nanosleep(unsigned /*nanoseconds*/) { simulatedGpuYield(true); }
__device__ inline void __threadfence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  simulatedGpuYield(false);
}
__device__ inline void __threadfence_system() { __threadfence(); }

// NOLINTBEGIN(bugprone-macro-parentheses, readability-non-const-parameter)
#define SIMULATED_GPU_ADD(Type)                               \
  __device__ inline Type atomicAdd(Type* word, Type value) {  \
    return __atomic_fetch_add(word, value, __ATOMIC_RELAXED); \
  }
SIMULATED_GPU_ADD(int)
SIMULATED_GPU_ADD(unsigned)
SIMULATED_GPU_ADD(unsigned long long)
SIMULATED_GPU_ADD(float)
SIMULATED_GPU_ADD(double)

#define SIMULATED_GPU_SWAP(name, Type)                                                         \
  __device__ inline Type name(Type* word, Type old, Type value) {                              \
    __atomic_compare_exchange_n(word, &old, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return old;                                                                                \
  }
SIMULATED_GPU_SWAP(atomicCAS, int)
SIMULATED_GPU_SWAP(atomicCAS, unsigned)
SIMULATED_GPU_SWAP(atomicCAS, unsigned long long)
SIMULATED_GPU_SWAP(atomicCAS_system, unsigned)
// NOLINTEND(bugprone-macro-parentheses, readability-non-const-parameter)

namespace simulated_gpu {

/// PTX's `mma.sync` of shape m16n8k4 on doubles. All warps of a block of at most 256 threads must call it.
__device__ inline void multiplyInWarp(double& c0, double& c1, double& c2, double& c3, double a0, double a1,
                                      double b) {
  // Lane 4 * n + k gives, of step k, the operands of rows n and n + 8 and of column n.
  __shared__ double upper[256], lower[256], right[256];
  const unsigned thread = threadIdx.x;
  upper[thread] = a0;
  lower[thread] = a1;
  right[thread] = b;
  __syncthreads();
  // It gets, of those rows, columns 2 * k and 2 * k + 1.
  const unsigned row = thread / 4 * 4;
  const unsigned column = (thread / 32 * 32) + (thread % 4 * 8);
  for (unsigned step = 0; step < 4; ++step) {
    c0 = fma(upper[row + step], right[column + step], c0);
    c1 = fma(upper[row + step], right[column + 4 + step], c1);
    c2 = fma(lower[row + step], right[column + step], c2);
    c3 = fma(lower[row + step], right[column + 4 + step], c3);
  }
  __syncthreads();
}

template <class... Parameters>
Body bind(const void* kernel, void** arguments) {
  const auto function = reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(kernel));
  const std::tuple<Parameters...> values{*static_cast<Parameters*>(*arguments++)...};
  return [=] { std::apply(function, values); };
}

/// As with nvcc, a file's kernels can be launched only until its static objects are destroyed.
class Registration {
 public:
  /// The last arguments are the kernel's launch bounds.
  template <class... Parameters>
  Registration(void (*kernel)(Parameters...), const char* name, int mostThreads, int /*leastBlocks*/ = 0)
      : kernel_(reinterpret_cast<const void*>(kernel)) {
    static_assert((sizeof(Parameters) + ... + 0) <= 32764, "too much parameter space");
    if (simulatedGpuRegister != nullptr)
      simulatedGpuRegister(kernel_, name, bind<Parameters...>, mostThreads);
  }
  ~Registration() {
    if (simulatedGpuRegister != nullptr) simulatedGpuRegister(kernel_, nullptr, nullptr, 0);
  }

 private:
  const void* kernel_;
};

/// `kernel<<<grid, block>>>`, which waits for its arguments.
template <class... Parameters>
auto configure(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t sharedBytes = 0,
               cudaStream_t stream = nullptr) {
  return [=](Parameters... values) {
    void* arguments[] = {&values..., nullptr};
    cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, arguments, sharedBytes, stream);
  };
}

}  // namespace simulated_gpu
