#include <starpu_config.h>

#ifdef STARPU_USE_CUDA
#include "backend/cuda/launches.h"

namespace xmp {
namespace {

/// The arguments that follow the values.
std::vector<uintptr_t> wordsOf(const KernelCall& call) {
  std::vector<uintptr_t> words;
  for (const DeviceAddress& pointer : call.pointers) words.push_back(pointer.flat());
  for (const Index number : {call.indices.begin, call.indices.end, call.earlier}) words.push_back(number);
  if (call.kernel->task_words == 0) return words;
  words.push_back(call.domains.flat());
  words.push_back(call.mappedPool != nullptr ? reinterpret_cast<uintptr_t>(call.mappedPool)
                                             : call.pool.flat());
  return words;
}

/// All that CUDA is told of the calls.
std::string keyOf(std::span<const KernelCall* const> run) {
  std::string key;
  const auto add = [&](auto bytes) { key.append(reinterpret_cast<const char*>(&bytes), sizeof bytes); };
  for (const KernelCall* call : run) {
    add(reinterpret_cast<uintptr_t>(call->kernel));
    add(call->grid);
    for (const std::string& value : call->values) key += value;
    for (const uintptr_t word : wordsOf(*call)) add(word);
  }
  return key;
}

/// Null if CUDA fails.
cudaGraphExec_t instantiate(std::span<const KernelCall* const> run) {
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t last = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaError_t status = cudaGraphCreate(&graph, 0);
  if (status == cudaSuccess) {
    for (const KernelCall* call : run)
      if (status == cudaSuccess) status = CudaLaunch(*call).addTo(graph, last);
    if (status == cudaSuccess) status = cudaGraphInstantiateWithFlags(&executable, graph, 0);
    cudaGraphDestroy(graph);
  }
  cudaGetLastError();
  return status == cudaSuccess ? executable : nullptr;
}

}  // namespace

CudaLaunch::CudaLaunch(const KernelCall& call) : words_(wordsOf(call)) {
  arguments_.reserve(call.values.size() + words_.size());
  for (const std::string& value : call.values) arguments_.push_back(value.data());
  for (const uintptr_t& word : words_) arguments_.push_back(&word);
  parameters_.func = const_cast<void*>(call.kernel->cuda[kCudaFunction]);
  parameters_.gridDim = dim3(call.grid.groups[0], call.grid.groups[1]);
  parameters_.blockDim = dim3(call.grid.threads[0], call.grid.threads[1]);
  parameters_.kernelParams = const_cast<void**>(arguments_.data());
}

cudaError_t CudaLaunch::start(cudaStream_t stream) const {
  return cudaLaunchKernel(parameters_.func, parameters_.gridDim, parameters_.blockDim,
                          parameters_.kernelParams, 0, stream);
}

cudaError_t CudaLaunch::addTo(cudaGraph_t graph, cudaGraphNode_t& last) const {
  cudaGraphNode_t before = last;
  return cudaGraphAddKernelNode(&last, graph, before != nullptr ? &before : nullptr,
                                before != nullptr ? 1 : 0, &parameters_);
}

cudaGraphExec_t CudaGraphs::of(std::span<const KernelCall* const> run) {
  // A graph takes as long to make as some tens of launches.
  constexpr int kFewestSightings = 16;
  constexpr size_t kMostRareRuns = 1024;
  std::string key = keyOf(run);
  if (const auto known = graphs_.find(key); known != graphs_.end()) return known->second;
  if (sightings_.size() == kMostRareRuns) sightings_.clear();
  if (graphs_.size() == kMostGraphs || ++sightings_[key] < kFewestSightings) return nullptr;
  sightings_.erase(key);
  return graphs_[std::move(key)] = instantiate(run);
}

void CudaGraphs::trim() {
  if (graphs_.size() < kMostGraphs) return;
  for (const auto& [key, graph] : graphs_)
    if (graph != nullptr) cudaGraphExecDestroy(graph);
  graphs_.clear();
}

}  // namespace xmp
#endif
