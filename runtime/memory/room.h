// Finding room on a device. The copies that were used least recently make way.
#pragma once

#include "memory/residency.h"

namespace xmp {

/// What a device must be able to hold of one storage.
struct Need {
  Storage* storage = nullptr;
  Interval bytes;
  Index windowBytes = 0;  ///< Unless 0, only this much at a time, in each of kWindowBuffers.

  /// One is uploaded while a kernel runs on another, and a third is downloaded.
  static constexpr size_t kWindowBuffers = 3;
  Index bufferBytes() const { return windowBytes != 0 ? windowBytes : bytes.size(); }
  Index totalBytes() const {
    return bufferBytes() * static_cast<Index>(windowBytes != 0 ? kWindowBuffers : 1);
  }
};

/// One for each storage of a footprint that has been covered.
std::vector<Need> needsOf(const Residency& residency, const Footprint& footprint);

/// False if the device cannot meet all the needs at once. `isProvisional` is as for Storage::hold().
bool makeRoom(Residency& residency, size_t device, std::span<const Need> needs, bool isProvisional = false);
/// As DeviceHeap::borrow(). It may evict any array, so call it before makeRoom().
DeviceHeap::Scratch borrowRoom(Residency& residency, size_t device, Index bytes);
/// The same for good.
Buffer allocateRoom(Residency& residency, size_t device, Index bytes);

}  // namespace xmp
