#include "memory/device_heap.h"

namespace xmp {

Buffer DeviceHeap::allocate(Index bytes) {
  if (bytes > largestBuffer()) return {};
  while (true) {
    if (used_ + bytes <= capacity_) {
      graph_.wait(std::exchange(frees_, {}));
      if (const uintptr_t handle = graph_.machine.allocate(device_, bytes); handle != 0) {
        used_ += bytes;
        return {handle, bytes};
      }
      capacity_ = used_ + bytes - 1;
    }
    Index spare = 0;
    for (const Buffer& buffer : returned_) spare += buffer.bytes;
    if (used_ - spare + bytes > capacity_) return {};
    for (const Buffer& buffer : std::exchange(returned_, {})) free(buffer);
  }
}

void DeviceHeap::free(Buffer buffer) {
  used_ -= buffer.bytes;
  frees_ = {graph_.add({device_, Stream::Housekeeping, Free{buffer.handle, buffer.bytes}})};
}

DeviceHeap::Scratch DeviceHeap::borrow(Index bytes) {
  constexpr Index kLeastBytes = 4096;
  bytes = std::max(bytes, kLeastBytes);
  const auto waste = [&](const Buffer& each) {
    return each.bytes >= bytes ? each.bytes - bytes : XMP_RT_FAR;
  };
  const auto best = std::ranges::min_element(returned_, {}, waste);
  const bool suits = best != returned_.end() && waste(*best) <= 3 * bytes;
  const Buffer buffer = suits ? *best : allocate(bytes);
  if (suits) returned_.erase(best);
  lent_ += buffer.bytes;
  return {*this, buffer};
}

void DeviceHeap::takeBack(Buffer buffer) {
  constexpr size_t kMostKept = 32;
  lent_ -= buffer.bytes;
  returned_.push_back(buffer);
  if (returned_.size() <= kMostKept) return;
  free(returned_.front());
  returned_.pop_front();
}

}  // namespace xmp
