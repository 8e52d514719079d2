#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <deque>
#include <string>

namespace simulated_gpu {

/// Fails the current call of the CUDA runtime.
struct Error {
  cudaError_t code = cudaErrorUnknown;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) throw Error{otherwise};
}

/// Tells the tester what a real GPU would leave to be guessed, and throws.
[[noreturn]] void refuse(cudaError_t code, const std::string& reason);

struct Device {
  int slot = 0;  ///< Its number before CUDA_VISIBLE_DEVICES.
  std::atomic<size_t> usedBytes = 0, peakBytes = 0;
  std::atomic<unsigned> peers = 0;  ///< A bit for each device whose memory its kernels may use.
  /// Of a kernel. Every later call fails with it.
  std::atomic<cudaError_t> fault = cudaSuccess;
};

/// The GPUs that this process sees, as the environment describes them. Never destroyed.
class Machine {
 public:
  /// Starts the runtime on the first call. Throws if it cannot be used: with no device or a broken driver,
  /// after its exit handler, and in the child of a `fork`.
  static Machine& get();

  /// Throws if there is none.
  Device& device(int number);
  cudaDeviceProp properties(int number);

  std::deque<Device> devices;
  size_t memoryBytes;
  bool hasPeerLinks;
  /// For the summary. A call blocks if it synchronises, frees device memory, or copies to pageable memory.
  std::atomic<size_t> launches = 0, graphKernels = 0, blockingCalls = 0, hostBytes = 0, peerBytes = 0;

 private:
  Machine();
  void printSummary() const;

  cudaError_t status_;
  int process_;
};

}  // namespace simulated_gpu
