#include <starpu.h>

#include <cstring>
#include <deque>

#include "backend/discovery.h"
#include "base/messages.h"

#ifdef STARPU_USE_CUDA
#include "backend/cuda/launches.h"
#endif

namespace xmp {

#ifdef STARPU_USE_CUDA
namespace {

std::string errorOf(cudaError_t status) {
  if (status == cudaSuccess) return "";
  cudaGetLastError();
  return cudaGetErrorString(status);
}

/// Kernels go in the stream of StarPU's worker. None of the streams waits for the default one.
class CudaDriver : public Driver {
 public:
  explicit CudaDriver(int device) : device_(device) {
    queueOf(Stream::Kernels).stream = starpu_cuda_get_local_stream();
    for (const Stream stream : {Stream::Uploads, Stream::Downloads})
      if (const cudaError_t status =
              cudaStreamCreateWithFlags(&queueOf(stream).stream, cudaStreamNonBlocking))
        fail(nullptr, "CUDA does not start: {}", cudaGetErrorString(status));
  }

  std::string build(const xmp_rt_kernel& kernel) override {
    return kernel.cuda == nullptr ? "it was compiled without CUDA" : "";
  }

  std::string launch(const KernelCall& call) override {
    const Queue& queue = queueOf(Stream::Kernels);
    if (queue.marks.empty()) graphs_.trim();
    return errorOf(CudaLaunch(call).start(queue.stream));
  }

  std::optional<std::string> replay(std::span<const KernelCall* const> run) override {
    cudaGraphExec_t graph = graphs_.of(run);
    if (graph == nullptr) return std::nullopt;
    return errorOf(cudaGraphLaunch(graph, queueOf(Stream::Kernels).stream));
  }

  std::string transfer(Stream stream, const Transfer& transfer) override {
    const auto start = [&](void* here) {
      void* const there = pointerTo(transfer.there.flat());
      return transfer.isUpload ? cudaMemcpyAsync(there, here, transfer.bytes, cudaMemcpyHostToDevice,
                                                 queueOf(stream).stream)
                               : cudaMemcpyAsync(here, there, transfer.bytes, cudaMemcpyDeviceToHost,
                                                 queueOf(stream).stream);
    };
    if (const cudaError_t status = start(transfer.host); status != cudaErrorInvalidValue)
      return errorOf(status);
    // The program has pinned some of the memory itself. CUDA takes pinned or pageable memory, but not both at
    // once.
    cudaGetLastError();
    std::vector<char> pageable(transfer.bytes);
    if (transfer.isUpload) std::memcpy(pageable.data(), transfer.host, transfer.bytes);
    std::string error = errorOf(start(pageable.data()));
    if (error.empty()) error = errorOf(cudaStreamSynchronize(queueOf(stream).stream));
    if (!transfer.isUpload && error.empty()) std::memcpy(transfer.host, pageable.data(), transfer.bytes);
    return error;
  }

  std::string copyFromPeer(Stream stream, int peer, const PeerCopy& copy) override {
    return errorOf(cudaMemcpyPeerAsync(pointerTo(copy.to.flat()), device_, pointerTo(copy.from.flat()), peer,
                                       copy.bytes, queueOf(stream).stream));
  }

  std::string copy(Stream stream, std::span<const BlockCopy> blocks) override {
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
      status = source.isContiguous() ? cudaMemcpyAsync(parameters.dstPtr.ptr, parameters.srcPtr.ptr,
                                                       source.width, parameters.kind, queueOf(stream).stream)
                                     : cudaMemcpy3DAsync(&parameters, queueOf(stream).stream);
    }
    return errorOf(status);
  }

  std::string mark(Stream stream) override {
    Queue& queue = queueOf(stream);
    cudaEvent_t& event = queue.marks.emplace_back();
    if (spareEvents_.empty()) {
      if (const cudaError_t status = cudaEventCreateWithFlags(&event, cudaEventDisableTiming))
        return errorOf(status);
    } else {
      event = spareEvents_.back();
      spareEvents_.pop_back();
    }
    return errorOf(cudaEventRecord(event, queue.stream));
  }

  std::optional<std::string> passMark(Stream stream) override {
    std::deque<cudaEvent_t>& marks = queueOf(stream).marks;
    const cudaError_t status = cudaEventQuery(marks.front());
    if (status == cudaErrorNotReady) return std::nullopt;
    spareEvents_.push_back(marks.front());
    marks.pop_front();
    return errorOf(status);
  }

  uintptr_t allocate(Index bytes) override {
    const uintptr_t buffer = starpu_malloc_on_node_flags(node_, bytes, 0);
    cudaGetLastError();
    return buffer;
  }
  void free(uintptr_t buffer, Index bytes) override { starpu_free_on_node_flags(node_, buffer, bytes, 0); }

  void setPinning(const Pinning& pinning) override {
    const auto& [bytes, isUndone] = pinning;
    if (!isUndone &&
        errorOf(cudaHostRegister(pointerTo(bytes.begin), bytes.size(), cudaHostRegisterPortable)).empty())
      pinned_.insert(bytes.begin);
    if (isUndone && pinned_.erase(bytes.begin) != 0) errorOf(cudaHostUnregister(pointerTo(bytes.begin)));
  }

  ThreadGrid residentGrid(const xmp_rt_kernel& kernel) override {
    int multiprocessors = 1;
    int groups = 1;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device_);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&groups, kernel.cuda[kCudaFunction], kernel.group_threads,
                                                  0);
    return {{kernel.group_threads, 1}, {multiprocessors * std::max(groups, 1), 1}};
  }

  void* allocatePinned(Index bytes) override { return allocateOnHost(bytes, 0); }
  void* allocateMapped(Index bytes) override { return allocateOnHost(bytes, cudaHostAllocMapped); }

  bool reach(int device) override {
    int isAtomic = 0;
    cudaDeviceGetP2PAttribute(&isAtomic, cudaDevP2PAttrNativeAtomicSupported, device_, device);
    const cudaError_t status = isAtomic != 0 ? cudaDeviceEnablePeerAccess(device, 0) : cudaErrorNotSupported;
    cudaGetLastError();
    return status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled;
  }

 private:
  struct Queue {
    cudaStream_t stream = nullptr;
    std::deque<cudaEvent_t> marks;
  };
  Queue& queueOf(Stream stream) { return queues_[static_cast<int>(stream)]; }

  static void* allocateOnHost(Index bytes, unsigned flags) {
    void* memory = nullptr;
    return errorOf(cudaHostAlloc(&memory, bytes, flags | cudaHostAllocPortable)).empty() ? memory : nullptr;
  }

  int device_;
  unsigned node_ = starpu_worker_get_local_memory_node();
  std::array<Queue, kStreams> queues_;
  std::vector<cudaEvent_t> spareEvents_;
  std::set<Index> pinned_;
  CudaGraphs graphs_;
};

Device describeGpu(int index, const cudaDeviceProp& properties, int count) {
  const auto bytes = static_cast<Index>(properties.totalGlobalMem);
  const bool mapsHost = properties.canMapHostMemory != 0 && properties.unifiedAddressing != 0;
  Device device{{DeviceKind::Cuda, index},
                properties.name,
                false,
                true,
                bytes,
                bytes,
                kGpuSpeed,
                mapsHost ? HostMapping::Any : HostMapping::None,
                properties.hostNativeAtomicSupported != 0,
                [index] { return std::make_unique<CudaDriver>(index); }};
  device.pciAddress = fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID,
                                  properties.pciDeviceID);
  // StarPU opens these links as it starts.
  for (int peer = 0, isLinked = 0; peer < count; ++peer)
    if (peer != index && cudaDeviceCanAccessPeer(&isLinked, index, peer) == cudaSuccess && isLinked != 0)
      device.peers.insert(peer);
  return device;
}

}  // namespace

std::string addCudaDevices(std::vector<Device>& devices) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < std::min(count, STARPU_MAXCUDADEVS); ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    devices.push_back(describeGpu(index, properties, count));
  }
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (status == cudaSuccess || status == cudaErrorNoDevice || driver == 0) return "";
  const std::string fault = fmt::format("CUDA does not start: {}", cudaGetErrorString(status));
  // StarPU would count these devices, and abort on them.
  if (!devices.empty()) fail(nullptr, fault);
  return fault;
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
void useCudaDevice(int /*device*/) {}
std::string finishCudaWork(int /*device*/) { return ""; }
#endif

}  // namespace xmp
