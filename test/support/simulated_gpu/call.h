// What every function of the CUDA runtime does around its own work.
#pragma once

#include "machine.h"
#include "streams.h"

namespace simulated_gpu {

inline thread_local int currentDevice = 0;
inline thread_local cudaError_t lastError = cudaSuccess;

template <class Work>
cudaError_t call(const Work& work) {
  try {
    const cudaError_t fault = Machine::get().device(currentDevice).fault;
    require(fault == cudaSuccess, fault);
    work();
    return cudaSuccess;
  } catch (const Error& error) {
    if (error.code != cudaErrorNotReady) lastError = error.code;
    return error.code;
  }
}

/// The same, for one that waits for a GPU.
template <class Work>
cudaError_t blockingCall(const Work& work) {
  return call([&] {
    ++Machine::get().blockingCalls;
    work();
  });
}

inline Stream& streamOf(cudaStream_t handle) { return Stream::of(handle, currentDevice); }

}  // namespace simulated_gpu
