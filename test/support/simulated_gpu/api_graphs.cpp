// The CUDA runtime's functions for graphs of kernels.
#include <algorithm>
#include <list>
#include <set>

#include "call.h"
#include "launches.h"

using namespace simulated_gpu;

struct CUgraphNode_st {
  Launch launch;
  std::set<cudaGraphNode_t> after;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::vector<Launch> launches;
  Mark lastRun{};
};

namespace {

std::mutex graphsMutex;
auto& liveGraphs = *new std::set<const void*>;  // Executable ones too. It outlives exit handlers.

template <class Work>
cudaError_t callOnGraphs(const Work& work) {
  const std::lock_guard lock(graphsMutex);
  return call(work);
}

/// Of the nodes that may run, the latest goes first, so a missing dependence shows.
std::vector<Launch> inLeastLikelyOrder(CUgraph_st& graph) {
  std::vector<Launch> launches;
  std::set<cudaGraphNode_t> done;
  while (done.size() < graph.nodes.size()) {
    CUgraphNode_st& next = *std::find_if(graph.nodes.rbegin(), graph.nodes.rend(), [&](CUgraphNode_st& node) {
      return !done.contains(&node) && std::ranges::includes(done, node.after);
    });
    done.insert(&next);
    launches.push_back(next.launch);
  }
  return launches;
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* pGraph, unsigned flags) {
  return callOnGraphs([&] {
    require(flags == 0);
    liveGraphs.insert(*pGraph = new CUgraph_st);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return callOnGraphs([&] {
    require(liveGraphs.erase(graph) != 0);
    delete graph;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* pGraphNode, cudaGraph_t graph,
                                   const cudaGraphNode_t* pDependencies, size_t numDependencies,
                                   const cudaKernelNodeParams* pNodeParams) {
  return callOnGraphs([&] {
    require(liveGraphs.contains(graph) && pNodeParams->extra == nullptr);
    std::set<cudaGraphNode_t> after;
    for (size_t number = 0; number < numDependencies; ++number)
      require(after.insert(pDependencies[number]).second &&
              std::ranges::any_of(
                  graph->nodes, [&](const CUgraphNode_st& node) { return &node == pDependencies[number]; }));
    *pGraphNode = &graph->nodes.emplace_back(CUgraphNode_st{checkedLaunch(*pNodeParams), after});
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                          unsigned long long flags) {
  return callOnGraphs([&] {
    require(liveGraphs.contains(graph));
    if (flags != 0) refuse(cudaErrorNotSupported, "a graph's flags are not simulated");
    liveGraphs.insert(*pGraphExec = new CUgraphExec_st{inLeastLikelyOrder(*graph)});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return callOnGraphs([&] {
    require(liveGraphs.contains(graphExec));
    for (const Launch& launch : graphExec->launches)
      if (launch.device != streamOf(stream).device())
        refuse(cudaErrorInvalidResourceHandle, "a graph is given another device's stream");
    Machine::get().graphKernels += graphExec->launches.size();
    graphExec->lastRun = streamOf(stream).enqueue([earlier = graphExec->lastRun, all = graphExec->launches] {
      earlier.wait();
      for (const Launch& launch : all) runGrid(launch);
    });
  });
}

// The reference does not say that a graph may be destroyed while it runs.
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  return callOnGraphs([&] {
    require(liveGraphs.contains(graphExec));
    if (!graphExec->lastRun.isDone()) refuse(cudaErrorIllegalState, "a graph is destroyed while it runs");
    liveGraphs.erase(graphExec);
    delete graphExec;
  });
}
