#include <starpu.h>

#include <cstring>

#include "backend/discovery.h"
#include "base/messages.h"

namespace xmp {

#ifdef STARPU_USE_CUDA
namespace {

std::string finish(cudaError_t status) {
  if (status == cudaSuccess) status = cudaStreamSynchronize(starpu_cuda_get_local_stream());
  cudaGetLastError();
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

/// StarPU's streams do not wait for the default one, so everything goes on the worker's own.
class CudaDriver : public Driver {
 public:
  std::string build(const xmp_rt_kernel& kernel) override {
    return kernel.cuda == nullptr ? "it was compiled without CUDA" : "";
  }

  std::string run(const KernelCall& call) override {
    std::vector<uintptr_t> pointers;
    for (const auto& [buffer, offset] : call.pointers) pointers.push_back(buffer + offset);
    std::vector<const void*> arguments;
    for (const std::string& value : call.values) arguments.push_back(value.data());
    for (const uintptr_t& pointer : pointers) arguments.push_back(&pointer);
    arguments.insert(arguments.end(), {&call.indices.begin, &call.indices.end, &call.earlier});
    const uintptr_t domains = call.domains.buffer + call.domains.offset;
    const uintptr_t pool = call.mappedPool != nullptr ? reinterpret_cast<uintptr_t>(call.mappedPool)
                                                      : call.pool.buffer + call.pool.offset;
    if (call.kernel->task_words != 0) arguments.insert(arguments.end(), {&domains, &pool});
    const auto& [threads, groups] = call.grid;
    const cudaError_t status =
        cudaLaunchKernel(*call.kernel->cuda, dim3(groups[0], groups[1]), dim3(threads[0], threads[1]),
                         const_cast<void**>(arguments.data()), 0, starpu_cuda_get_local_stream());
    return status == cudaSuccess && call.isFollowed ? "" : finish(status);
  }

  std::string copy(std::span<const BlockCopy> blocks) override {
    const auto pitched = [](uintptr_t buffer, const Strided& block) {
      return make_cudaPitchedPtr(pointerTo(static_cast<Index>(buffer) + block.begin), block.rowPitch,
                                 block.width, block.planePitch / block.rowPitch);
    };
    cudaError_t status = cudaSuccess;
    for (const auto& [from, to, source, target] : blocks) {
      cudaMemcpy3DParms parameters{};
      parameters.srcPtr = pitched(from, source);
      parameters.dstPtr = pitched(to, target);
      parameters.extent = make_cudaExtent(source.width, source.rows, source.planes);
      parameters.kind = cudaMemcpyDeviceToDevice;
      if (status != cudaSuccess) break;
      // One row may be longer than any pitch.
      status = source.isContiguous()
                   ? cudaMemcpyAsync(parameters.dstPtr.ptr, parameters.srcPtr.ptr, source.width,
                                     parameters.kind, starpu_cuda_get_local_stream())
                   : cudaMemcpy3DAsync(&parameters, starpu_cuda_get_local_stream());
    }
    return finish(status);
  }

  ThreadGrid residentGrid(const xmp_rt_kernel& kernel) override {
    int multiprocessors = 1;
    int groups = 1;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, current());
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&groups, *kernel.cuda, kernel.group_threads, 0);
    return {{kernel.group_threads, 1}, {multiprocessors * std::max(groups, 1), 1}};
  }

  void* allocateMapped(Index bytes) override {
    void* memory = nullptr;
    return finish(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable)).empty()
               ? memory
               : nullptr;
  }

  bool reach(int device) override {
    int isAtomic = 0;
    cudaDeviceGetP2PAttribute(&isAtomic, cudaDevP2PAttrNativeAtomicSupported, current(), device);
    const cudaError_t status = isAtomic != 0 ? cudaDeviceEnablePeerAccess(device, 0) : cudaErrorNotSupported;
    cudaGetLastError();
    return status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
  }

 private:
  static int current() {
    int device = 0;
    cudaGetDevice(&device);
    return device;
  }
};

}  // namespace

std::string addCudaDevices(std::vector<Device>& devices) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < std::min(count, STARPU_MAXCUDADEVS); ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    devices.push_back({{DeviceKind::Cuda, index},
                       properties.name,
                       false,
                       true,
                       static_cast<Index>(properties.totalGlobalMem),
                       kGpuSpeed,
                       properties.canMapHostMemory != 0 && properties.unifiedAddressing != 0
                           ? HostMapping::Any
                           : HostMapping::None,
                       properties.hostNativeAtomicSupported != 0,
                       [] { return std::make_unique<CudaDriver>(); }});
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaSuccess || status == cudaErrorNoDevice || driver == 0) return "";
  const std::string fault = fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
  // StarPU would count these devices, and abort on them.
  if (!devices.empty()) fail(nullptr, fault);
  return fault;
}

std::string transferWithCuda(const Transfer& transfer) {
  const auto& [host, there, bytes, isUpload] = transfer;
  void* const device = pointerTo(static_cast<Index>(there.buffer) + there.offset);
  const auto start = [&](void* here) {
    return cudaMemcpyAsync(isUpload ? device : here, isUpload ? here : device, bytes,
                           isUpload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                           starpu_cuda_get_local_stream());
  };
  if (const cudaError_t status = start(host); status != cudaErrorInvalidValue) return finish(status);
  // CUDA takes pinned or pageable memory, but not both at once.
  std::vector<char> pageable(bytes);
  if (isUpload) std::memcpy(pageable.data(), host, bytes);
  std::string error = finish(start(pageable.data()));
  if (!isUpload && error.empty()) std::memcpy(host, pageable.data(), bytes);
  return error;
}

void useCudaDevice(int device) { cudaSetDevice(device); }

std::string finishCudaWork(int device) {
  useCudaDevice(device);
  const cudaError_t status = cudaDeviceSynchronize();
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}
#else
// No CUDA device is ever found.
std::string addCudaDevices(std::vector<Device>& /*devices*/) { return ""; }
std::string transferWithCuda(const Transfer& /*transfer*/) { return ""; }
void useCudaDevice(int /*device*/) {}
std::string finishCudaWork(int /*device*/) { return ""; }
#endif

}  // namespace xmp
