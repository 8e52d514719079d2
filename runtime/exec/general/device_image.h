#pragma once

#include "memory/room.h"

namespace xmp {

/// A buffer on a device, with a copy on the host of what it holds. So only what differs need be sent.
class DeviceImage {
 public:
  DeviceImage(Residency& residency, size_t device) : residency_(residency), device_(device) {}

  /// False if there is no room.
  bool resize(Index bytes);
  DeviceAddress address() const { return {buffer_.handle}; }
  TaskAccess access(bool writes) const { return TaskAccess::on(device_, address(), buffer_.bytes, writes); }

  /// Gives it these bytes from an offset on, once flush() is called.
  void put(Index offset, const void* bytes, Index count);
  /// The device has changed it, so the next flush() sends it all.
  void outdate() { sent_ = 0; }
  /// Returns how many bytes it sends.
  Index flush();
  /// Waits for what the device has at some offsets, and returns that.
  std::vector<char> fetch(Interval offsets) const;
  /// The host's copy, which a caller of fetch() may bring up to date.
  char* at(Index offset) { return image_.data() + offset; }

 private:
  Residency& residency_;
  size_t device_;
  Buffer buffer_;
  std::vector<char> image_;
  std::vector<Interval> changed_;
  Index sent_ = 0;  ///< The device has nothing from this offset on.
};

}  // namespace xmp
