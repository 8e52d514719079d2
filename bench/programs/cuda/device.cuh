// What the hand-written CUDA programs share. Any error of the CUDA runtime ends the program.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#include "stopwatch.h"

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

/// Zeroed, and kept until the program ends.
template <class T>
T* allocateOnDevice(size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  return static_cast<T*>(memory);
}

/// Reports the errors of the launches so far.
inline void waitForDevice() {
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}
