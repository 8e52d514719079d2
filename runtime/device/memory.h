#pragma once

#include <cstdint>

#include "layout/interval.h"

namespace xmp {

/// A place in one device's memory.
struct DeviceAddress {
  uintptr_t buffer = 0;  ///< A CUDA pointer or a cl_mem.
  Index offset = 0;

  DeviceAddress operator+(Index bytes) const { return {buffer, offset + bytes}; }
};

struct Transfer {
  void* host = nullptr;
  DeviceAddress there;
  Index bytes = 0;
  bool isUpload = false;
};

/// Call it only on the device's own thread. Each method has finished when it returns, and a failed copy ends
/// the job.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;
  /// 0 if there is no room.
  virtual uintptr_t allocate(Index bytes) = 0;
  virtual void free(uintptr_t buffer, Index bytes) = 0;
  virtual void transfer(const Transfer& transfer) = 0;
  virtual void move(DeviceAddress from, DeviceAddress to, Index bytes) = 0;
};

}  // namespace xmp
