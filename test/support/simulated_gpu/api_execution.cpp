// The CUDA runtime's functions for streams, events and launches.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "call.h"
#include "kernels.h"
#include "launches.h"

using namespace simulated_gpu;

struct CUevent_st {
  Mark mark;
  bool wasPolled = false;
};

namespace {

bool fits(dim3 shape, const int (&most)[3]) {
  const auto within = [](long size, int limit) { return size >= 1 && size <= limit; };
  return within(shape.x, most[0]) && within(shape.y, most[1]) && within(shape.z, most[2]);
}

}  // namespace

Launch simulated_gpu::checkedLaunch(const cudaKernelNodeParams& parameters) {
  const auto& [func, gridDim, blockDim, sharedMem, args, extra] = parameters;
  const Kernel kernel = kernelAt(func);
  const cudaDeviceProp gpu = Machine::get().properties(currentDevice);
  const long mostThreads =
      kernel.mostThreads != 0 ? std::min(kernel.mostThreads, gpu.maxThreadsPerBlock) : gpu.maxThreadsPerBlock;
  if (!fits(gridDim, gpu.maxGridSize) || !fits(blockDim, gpu.maxThreadsDim) ||
      long{blockDim.x} * blockDim.y * blockDim.z > mostThreads)
    refuse(cudaErrorInvalidConfiguration,
           fmt::format("{} cannot run as {}x{}x{} blocks of {}x{}x{} threads", kernel.name, gridDim.x,
                       gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z));
  if (sharedMem != 0) refuse(cudaErrorNotSupported, "dynamic shared memory is not simulated");
  return {kernel.name, kernel.bind(kernel.function, args), gridDim, blockDim, currentDevice};
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
  return call([&] {
    const Launch launch = checkedLaunch(
        {const_cast<void*>(func), gridDim, blockDim, static_cast<unsigned>(sharedMem), args, nullptr});
    if (streamOf(stream).device() != currentDevice)
      refuse(cudaErrorInvalidResourceHandle, "a launch is given another device's stream");
    ++Machine::get().launches;
    streamOf(stream).enqueue([launch] { runGrid(launch); });
  });
}

// Registers and shared memory would lower it further.
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func, int blockSize,
                                                          size_t /*dynamicSMemSize*/) {
  return call([&] {
    kernelAt(func);
    const cudaDeviceProp gpu = Machine::get().properties(currentDevice);
    require(blockSize > 0);
    *numBlocks = std::min(gpu.maxBlocksPerMultiProcessor, gpu.maxThreadsPerMultiProcessor / blockSize);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return call([&] {
    *pStream = reinterpret_cast<cudaStream_t>(&Stream::create(currentDevice, flags != cudaStreamNonBlocking));
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) {
  return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { streamOf(stream).destroy(); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return blockingCall([&] { streamOf(stream).mark().wait(); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&] { streamOf(stream).enqueue([mark = event->mark] { mark.wait(); }); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call([&] { *event = new CUevent_st; });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&] { delete event; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&] { *event = {streamOf(stream).mark()}; });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return blockingCall([&] { event->mark.wait(); });
}

// Asking twice is waiting.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([&] {
    require(event->mark.isDone() || std::exchange(event->wasPolled, true), cudaErrorNotReady);
    event->mark.wait();
  });
}
