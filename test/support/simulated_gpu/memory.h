// Device memory and pinned host memory. A device address is one that no host can map, so host code that
// uses it faults. Any thread may call.
#pragma once

#include <cstddef>

namespace simulated_gpu {

/// Fresh memory holds this in every byte, which makes reals NaN.
constexpr int kPoison = 0xff;

void* allocateOnDevice(int device, size_t bytes);
void freeOnDevice(void* address);
void freeAllOn(int device);

/// Kernels may use pinned memory that `isMapped`.
void pin(void* address, size_t bytes, bool isMapped);
/// Returns its size.
size_t unpin(void* address);

/// What some bytes are, and where the simulator keeps them.
struct Place {
  enum Kind {
    Device,
    Mapped,
    Pinned,
    Pageable,
    Invalid,  ///< They run past an allocation's end, are freed, or are only partly pinned.
  };
  Kind kind = Invalid;
  char* bytes = nullptr;
  int device = -1;
};
Place locate(const void* address, size_t bytes);

}  // namespace simulated_gpu
