#include "machine.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace simulated_gpu {
namespace {

/// scripts/with-simulated-gpu sets them all.
size_t setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::strtoul(value, nullptr, 10) : 0;
}

std::atomic<bool> isUnloading = false;

}  // namespace

void refuse(cudaError_t code, const std::string& reason) {
  std::fprintf(stderr, "simulated GPU: %s\n", reason.c_str());
  throw Error{code};
}

Machine::Machine()
    : memoryBytes(setting("SIMULATED_GPU_MEGABYTES") << 20),
      hasPeerLinks(setting("SIMULATED_GPU_PEER_LINKS") != 0),
      status_(static_cast<cudaError_t>(setting("SIMULATED_GPU_DRIVER_ERROR"))),
      process_(getpid()) {
  const auto count = static_cast<int>(setting("SIMULATED_GPU_COUNT"));
  if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    std::istringstream list(visible);
    for (int slot = 0; list >> slot && slot >= 0 && slot < count; list.ignore())
      devices.emplace_back().slot = slot;
  } else {
    for (int slot = 0; slot < count; ++slot) devices.emplace_back().slot = slot;
  }
  if (status_ == cudaSuccess && devices.empty()) status_ = cudaErrorNoDevice;
  // As the real one does, so that handlers which were registered earlier find it gone.
  std::atexit([] { isUnloading = true; });
  if (setting("SIMULATED_GPU_SUMMARY") != 0)
    on_exit([](int, void* self) { static_cast<Machine*>(self)->printSummary(); }, this);
}

void Machine::printSummary() const {
  size_t peak = 0;
  for (const Device& each : devices) peak = std::max(peak, each.peakBytes.load());
  std::fprintf(stderr,
               "simulated GPU: launches %zu, blocking calls %zu, bytes to and from the host %zu, between "
               "GPUs %zu, held %zu\n",
               launches.load(), blockingCalls.load(), hostBytes.load(), peerBytes.load(), peak);
  if (graphKernels > 0) std::fprintf(stderr, "kernels in CUDA graphs: %zu\n", graphKernels.load());
}

Machine& Machine::get() {
  static auto& machine = *new Machine;
  require(!isUnloading, cudaErrorCudartUnloading);
  require(getpid() == machine.process_, cudaErrorInitializationError);
  require(machine.status_ == cudaSuccess, machine.status_);
  return machine;
}

Device& Machine::device(int number) {
  require(number >= 0 && number < std::ssize(devices), cudaErrorInvalidDevice);
  return devices[number];
}

// An H100's, but for the name, the memory, and the count of multiprocessors, whose blocks take time to run.
cudaDeviceProp Machine::properties(int number) {
  cudaDeviceProp gpu{};
  std::strcpy(gpu.name, "Simulated GPU");
  gpu.pciBusID = 1 + device(number).slot;
  gpu.uuid.bytes[0] = static_cast<char>(gpu.pciBusID);
  gpu.totalGlobalMem = memoryBytes;
  gpu.major = 9;
  gpu.multiProcessorCount = 4;
  gpu.warpSize = 32;
  gpu.maxThreadsPerBlock = 1024;
  gpu.maxThreadsPerMultiProcessor = 2048;
  gpu.maxBlocksPerMultiProcessor = 32;
  std::ranges::copy(std::initializer_list{1024, 1024, 64}, gpu.maxThreadsDim);
  std::ranges::copy(std::initializer_list{INT_MAX, 65535, 65535}, gpu.maxGridSize);
  gpu.sharedMemPerBlock = 48 << 10;
  gpu.memPitch = INT_MAX;
  gpu.canMapHostMemory = gpu.unifiedAddressing = gpu.concurrentKernels = gpu.hostRegisterSupported = 1;
  gpu.asyncEngineCount = 3;
  return gpu;
}

}  // namespace simulated_gpu
