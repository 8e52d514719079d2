// Only where StarPU has CUDA.
#pragma once

#include <cuda_runtime_api.h>

#include <unordered_map>

#include "backend/driver.h"

namespace xmp {

/// A kernel call as CUDA takes it. It points into the call.
class CudaLaunch {
 public:
  explicit CudaLaunch(const KernelCall& call);
  CudaLaunch(const CudaLaunch&) = delete;
  CudaLaunch& operator=(const CudaLaunch&) = delete;

  cudaError_t start(cudaStream_t stream) const;
  /// Adds it after `last`, unless that is null, and then makes it the last.
  cudaError_t addTo(cudaGraph_t graph, cudaGraphNode_t& last) const;

 private:
  std::vector<uintptr_t> words_;
  std::vector<const void*> arguments_;
  cudaKernelNodeParams parameters_{};
};

/// The CUDA graphs of the runs of kernel calls that keep coming back with the same arguments. They are built
/// node by node, since another thread's cudaDeviceSynchronize() would spoil the capture of a stream.
class CudaGraphs {
 public:
  /// Null if the run is still too rare to repay a graph, or if none can be had.
  cudaGraphExec_t of(std::span<const KernelCall* const> run);
  /// Makes room for new graphs if there is none. No graph may be under way.
  void trim();

 private:
  static constexpr size_t kMostGraphs = 64;

  std::unordered_map<std::string, int> sightings_;
  std::unordered_map<std::string, cudaGraphExec_t> graphs_;
};

}  // namespace xmp
