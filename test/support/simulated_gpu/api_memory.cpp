// The CUDA runtime's functions that allocate, pin, fill and copy.
#include <sys/mman.h>

#include <cstring>

#include "call.h"
#include "copies.h"
#include "memory.h"

using namespace simulated_gpu;

namespace {

cudaError_t copyRows(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width, size_t rows,
                     cudaMemcpyKind kind, cudaStream_t stream, bool isAsync) {
  const Copy copy{
      {to, toPitch, width, rows}, {const_cast<void*>(from), fromPitch, width, rows}, {width, rows, 1}, kind};
  return call([&] { startCopy(copy, streamOf(stream), isAsync); });
}

cudaPitchedPtr shifted(cudaPitchedPtr side, cudaPos by) {
  side.ptr = static_cast<char*>(side.ptr) + (((by.z * side.ysize) + by.y) * side.pitch) + by.x;
  return side;
}

}  // namespace

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    *total = Machine::get().memoryBytes;
    *free = *total - Machine::get().device(currentDevice).usedBytes;
  });
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return call([&] { *devPtr = allocateOnDevice(currentDevice, size); });
}

cudaError_t cudaFree(void* devPtr) {
  return blockingCall([&] {
    if (devPtr == nullptr) return;
    const Place place = locate(devPtr, 1);
    require(place.kind == Place::Device);
    Stream::waitForAll(place.device);
    freeOnDevice(devPtr);
  });
}

// With unified addresses, all memory that CUDA allocates on the host is mapped.
cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return call([&] {
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, cudaErrorMemoryAllocation);
    pin(*pHost = std::memset(memory, kPoison, size), size, true);
  });
}

cudaError_t cudaFreeHost(void* ptr) {
  return call([&] {
    Stream::waitForAll(currentDevice);
    if (ptr != nullptr) munmap(ptr, unpin(ptr));
  });
}

cudaError_t cudaHostRegister(void* ptr, size_t size, unsigned flags) {
  return call([&] { pin(ptr, size, (flags & cudaHostRegisterMapped) != 0); });
}

cudaError_t cudaHostUnregister(void* ptr) {
  return call([&] { unpin(ptr); });
}

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned /*flags*/) {
  return call([&] {
    require(locate(pHost, 1).kind == Place::Mapped);
    *pDevice = pHost;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  return call([&] {
    const Place place = locate(ptr, 1);
    *attributes = {};
    attributes->device = place.device;
    if (place.kind == Place::Device) attributes->type = cudaMemoryTypeDevice;
    if (place.kind == Place::Mapped || place.kind == Place::Pinned) attributes->type = cudaMemoryTypeHost;
  });
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return call([&] {
    const auto target = [=] {
      const Place place = locate(devPtr, count);
      if (place.kind != Place::Device) refuse(cudaErrorInvalidValue, "a fill is not within device memory");
      return place.bytes;
    };
    if (count != 0 && target() != nullptr)
      streamOf(nullptr).enqueue([=] { std::memset(target(), value, count); });
  });
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return copyRows(dst, count, src, count, count, 1, kind, nullptr, false);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copyRows(dst, count, src, count, count, 1, kind, stream, true);
}

cudaError_t cudaMemcpyPeer(void* dst, int /*dstDevice*/, const void* src, int /*srcDevice*/, size_t count) {
  return cudaMemcpy(dst, src, count, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return copyRows(dst, dpitch, src, spitch, width, height, kind, nullptr, false);
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copyRows(dst, dpitch, src, spitch, width, height, kind, stream, true);
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int /*dstDevice*/, const void* src, int /*srcDevice*/,
                                size_t count, cudaStream_t stream) {
  return cudaMemcpyAsync(dst, src, count, cudaMemcpyDeviceToDevice, stream);
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* p, cudaStream_t stream) {
  return call([&] {
    startCopy(
        {shifted(p->dstPtr, p->dstPos), shifted(p->srcPtr, p->srcPos), p->extent, cudaMemcpyDeviceToDevice},
        streamOf(stream), true);
  });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* p) { return cudaMemcpy3DPeerAsync(p, nullptr); }

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) {
  return call([&] {
    startCopy({shifted(p->dstPtr, p->dstPos), shifted(p->srcPtr, p->srcPos), p->extent, p->kind},
              streamOf(stream), true);
  });
}
