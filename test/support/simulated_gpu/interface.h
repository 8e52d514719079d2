// What code that is built for the simulated GPU calls, besides the CUDA runtime. The functions are weak,
// since such a program is linked against the real libcudart, and also runs on that, where it finds no device.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace simulated_gpu {

/// Runs a kernel's body for one thread.
using Body = std::function<void()>;
/// Copies a launch's arguments.
using Binder = Body(const void* kernel, void** arguments);

enum class Index { Thread, Block, BlockSize, GridSize };

}  // namespace simulated_gpu

#pragma GCC visibility push(default)
extern "C" {

/// A null `bind` takes the kernel away again.
[[gnu::weak]] void simulatedGpuRegister(const void* kernel, const char* name, simulated_gpu::Binder* bind,
                                        int mostThreads);

// For a running kernel. Each answers for the calling device thread.
[[gnu::weak, gnu::const]] uint3 simulatedGpuIndex(simulated_gpu::Index which);
/// All threads of a block must wait at the same `site`.
[[gnu::weak]] void simulatedGpuBarrier(int site);
/// Lets the other threads and blocks run, and the host's too if the thread `sleeps`.
[[gnu::weak]] void simulatedGpuYield(bool sleeps);

// The plug-in puts calls of these in every kernel.
/// The block's shared memory.
[[gnu::weak]] void* simulatedGpuShared(size_t bytes);
/// Where the simulator keeps these bytes. Ends the kernel if it may not touch them.
[[gnu::weak]] void* simulatedGpuAccess(void* address, size_t bytes, size_t alignment);
}
#pragma GCC visibility pop
