// The CUDA runtime's functions for devices and errors.
#include <utility>

#include "call.h"
#include "memory.h"

using namespace simulated_gpu;

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] { *count = static_cast<int>(Machine::get().devices.size()); });
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  return call([&] { *device = currentDevice; });
}

cudaError_t cudaSetDevice(int device) {
  return call([&] {
    Machine::get().device(device);
    currentDevice = device;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return call([&] { *prop = Machine::get().properties(device); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return call([&] {
    const cudaDeviceProp gpu = Machine::get().properties(device);
    if (attr != cudaDevAttrMultiProcessorCount && attr != cudaDevAttrComputeMode)
      refuse(cudaErrorNotSupported, "attribute " + std::to_string(attr) + " is not simulated");
    *value = attr == cudaDevAttrComputeMode ? int{cudaComputeModeDefault} : gpu.multiProcessorCount;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return blockingCall([] { Stream::waitForAll(currentDevice); });
}

cudaError_t cudaDeviceReset() {
  return call([] {
    Stream::waitForAll(currentDevice);
    Stream::destroyAll(currentDevice);
    freeAllOn(currentDevice);
    Machine::get().device(currentDevice).peers = 0;
  });
}

cudaError_t cudaDeviceCanAccessPeer(int* canAccessPeer, int device, int peerDevice) {
  return call([&] {
    Machine& machine = Machine::get();
    *canAccessPeer = &machine.device(device) != &machine.device(peerDevice) && machine.hasPeerLinks ? 1 : 0;
  });
}

// A link that is there has all the abilities.
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr /*attr*/, int srcDevice, int dstDevice) {
  return cudaDeviceCanAccessPeer(value, srcDevice, dstDevice);
}

cudaError_t cudaDeviceEnablePeerAccess(int peerDevice, unsigned /*flags*/) {
  return call([&] {
    Machine& machine = Machine::get();
    Device& own = machine.device(currentDevice);
    require(&machine.device(peerDevice) != &own, cudaErrorInvalidDevice);
    require(machine.hasPeerLinks, cudaErrorPeerAccessUnsupported);
    const unsigned bit = 1U << peerDevice;
    require((own.peers.fetch_or(bit) & bit) == 0, cudaErrorPeerAccessAlreadyEnabled);
  });
}

cudaError_t cudaGetLastError() {
  call([] {});
  return std::exchange(lastError, cudaSuccess);
}

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
#define NAMED(code) \
  case code: return #code
    NAMED(cudaSuccess);
    NAMED(cudaErrorCudartUnloading);
    NAMED(cudaErrorHostMemoryAlreadyRegistered);
    NAMED(cudaErrorHostMemoryNotRegistered);
    NAMED(cudaErrorIllegalAddress);
    NAMED(cudaErrorInitializationError);
    NAMED(cudaErrorInsufficientDriver);
    NAMED(cudaErrorInvalidConfiguration);
    NAMED(cudaErrorInvalidDevice);
    NAMED(cudaErrorInvalidDeviceFunction);
    NAMED(cudaErrorInvalidPitchValue);
    NAMED(cudaErrorInvalidResourceHandle);
    NAMED(cudaErrorInvalidValue);
    NAMED(cudaErrorLaunchFailure);
    NAMED(cudaErrorMemoryAllocation);
    NAMED(cudaErrorMisalignedAddress);
    NAMED(cudaErrorNoDevice);
    NAMED(cudaErrorNotReady);
    NAMED(cudaErrorNotSupported);
    NAMED(cudaErrorPeerAccessAlreadyEnabled);
    NAMED(cudaErrorPeerAccessUnsupported);
    NAMED(cudaErrorSystemDriverMismatch);
#undef NAMED
    default: return "an error that the simulated GPU has no name for";
  }
}
