#include "exec/general/device_image.h"

#include <cstring>

#include "memory/blocks/next.h"

namespace xmp {
namespace {

constexpr const char* kImageName = "small objects";

}  // namespace

bool DeviceImage::resize(Index bytes) {
  bytes = std::max<Index>(bytes, 1);
  image_.resize(bytes);
  sent_ = std::min(sent_, bytes);
  if (bytes <= buffer_.bytes) return true;
  DeviceHeap& heap = residency_.pool.heaps[device_];
  if (buffer_.handle != 0) heap.free(buffer_);
  sent_ = 0;
  buffer_ = allocateRoom(residency_, device_, bytes + (bytes / 8));
  return buffer_.handle != 0;
}

void DeviceImage::put(Index offset, const void* bytes, Index count) {
  constexpr Index kPiece = 256;
  constexpr Index kMostSkipped = 1024;  // A transfer of its own would cost more.
  // A mirror takes in the gaps between objects, which a sanitizer's stand-ins would report.
  const auto compare = XMP_NEXT(memcmp);
  const auto copy = XMP_NEXT(memcpy);
  for (Index done = 0; done < count; done += kPiece) {
    const Interval piece = Interval{done, std::min(done + kPiece, count)}.shift(offset);
    const char* const source = static_cast<const char*>(bytes) + done;
    if (piece.end <= sent_ && compare(at(piece.begin), source, piece.size()) == 0) continue;
    copy(at(piece.begin), source, piece.size());
    if (piece.begin >= sent_) continue;
    if (!changed_.empty() && changed_.back().widen(0, kMostSkipped).contains(piece.begin)) {
      changed_.back() = changed_.back().hull(piece);
    } else {
      changed_.push_back(piece);
    }
  }
}

Index DeviceImage::flush() {
  constexpr Index kMostCopiedBytes = 1 << 20;  // The launch waits for a larger upload.
  const Index size = std::ssize(image_);
  if (sent_ < size) changed_.push_back({std::exchange(sent_, size), size});
  Index bytes = 0;
  for (const Interval offsets : std::exchange(changed_, {})) {
    residency_.graph.upload(device_, kImageName,
                            {addressesOf(at(offsets.begin), offsets.size()), address() + offsets.begin,
                             offsets.size() <= kMostCopiedBytes});
    bytes += offsets.size();
  }
  return bytes;
}

std::vector<char> DeviceImage::fetch(Interval offsets) const {
  std::vector<char> bytes(offsets.size());
  TaskGraph& graph = residency_.graph;
  graph.wait({graph.download(device_, kImageName,
                             {address() + offsets.begin, addressesOf(bytes.data(), offsets.size())})});
  return bytes;
}

}  // namespace xmp
