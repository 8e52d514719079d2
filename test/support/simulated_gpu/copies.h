#pragma once

#include "streams.h"

namespace simulated_gpu {

/// Lines of `extent.width` bytes, in rows and planes.
struct Copy {
  cudaPitchedPtr to{}, from{};
  cudaExtent extent{};
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

/// Checks a copy, and gives it to a stream. It waits only where CUDA promises to: pageable memory is read
/// at once and written before the return, and a copy that is not `isAsync` also waits for pinned memory.
void startCopy(const Copy& copy, Stream& stream, bool isAsync);

}  // namespace simulated_gpu
