// The kernels that have registered themselves: ours, and those that the real nvcc built. Of the latter, only
// those of xmpdev's own library can run, since the simulator has a build of them too.
#include "kernels.h"

#include <dlfcn.h>

#include <map>
#include <mutex>
#include <string_view>

#include "machine.h"

namespace simulated_gpu {
namespace {

std::mutex kernelsMutex;
std::map<const void*, Kernel>& kernels() {
  static auto& registered = *new std::map<const void*, Kernel>;  // Outlives exit handlers.
  return registered;
}

}  // namespace

Kernel kernelAt(const void* address) {
  static const void* const kOwnKernels [[maybe_unused]] = dlopen("libxmpdev_kernels.so", RTLD_LAZY);
  const std::lock_guard lock(kernelsMutex);
  const Kernel wanted = kernels()[address];
  if (wanted.bind != nullptr) return wanted;
  for (const auto& [function, each] : kernels())
    if (wanted.name != nullptr && each.bind != nullptr &&
        std::string_view(wanted.name).find(each.name) != std::string_view::npos)
      return each;
  refuse(cudaErrorInvalidDeviceFunction,
         "this kernel was not built under scripts/with-simulated-gpu, or its file is not loaded");
}

}  // namespace simulated_gpu

void simulatedGpuRegister(const void* kernel, const char* name, simulated_gpu::Binder* bind,
                          int mostThreads) {
  const std::lock_guard lock(simulated_gpu::kernelsMutex);
  simulated_gpu::kernels()[kernel] = {kernel, name, bind, mostThreads};
}

// What nvcc's objects call as they are loaded. The name is mangled.
extern "C" {
void** __cudaRegisterFatBinary(void* /*binary*/) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
// nvcc's code for a launch by `<<< >>>` needs these to link. The runtime has that code, but never runs it.
cudaError_t __cudaPopCallConfiguration() { return cudaErrorNotSupported; }
cudaError_t __cudaGetKernel() { return cudaErrorNotSupported; }
cudaError_t __cudaLaunchKernel() { return cudaErrorNotSupported; }
void __cudaRegisterFunction(void** /*handle*/, const char* function, char* /*symbol*/, const char* name) {
  simulatedGpuRegister(function, name, nullptr, 0);
}
}
