#include "plan/streaming.h"

#include "balance/split.h"

namespace xmp {
namespace {

/// Nothing overlaps the first window's upload or the last one's download, so those should be a small part.
constexpr Index kFewestWindows = 16;
constexpr Index kMostWindows = 1 << 16;

std::vector<StreamedWindow> cutInto(Index count, const Residency& residency,
                                    const FootprintAnalysis& footprints, const Tile& tile) {
  std::vector<StreamedWindow> windows;
  for (Index number = 0; number < count; ++number) {
    const Interval iterations = evenPart(tile.iterations, count, number);
    windows.push_back(
        {iterations, needsOf(residency, footprints.shareOf({iterations, tile.windows}).footprint)});
  }
  return windows;
}

Index largestUse(std::span<const StreamedWindow> windows, const Storage* storage) {
  Index largest = 0;
  for (const StreamedWindow& window : windows)
    for (const Need& need : window.needs)
      if (need.storage == storage) largest = std::max(largest, need.bytes.size());
  return largest;
}

}  // namespace

std::vector<StreamedWindow> makeWindows(Residency& residency, const FootprintAnalysis& footprints,
                                        size_t device, const Share& share) {
  const DeviceHeap& heap = residency.pool.heaps[device];
  const Index most = std::min(share.tile.iterations.size(), kMostWindows);
  std::vector<Need> needs = needsOf(residency, share.footprint);
  Index earlierBytes = XMP_RT_FAR;
  for (Index count = std::min(kFewestWindows, most);; count = std::min(2 * count, most)) {
    std::vector<StreamedWindow> windows = cutInto(count, residency, footprints, share.tile);
    const Index small = std::min(heap.capacity() / 8 / std::ssize(needs), heap.largestBuffer());
    Index staying = 0;
    Index passing = 0;
    for (Need& need : needs) {
      need.windowBytes = largestUse(windows, need.storage);
      if (need.bytes.size() <= std::max(small, need.totalBytes()) || residency.isLent(*need.storage))
        need.windowBytes = 0;
      (need.windowBytes == 0 ? staying : passing) += need.totalBytes();
    }
    // Finer windows may no longer help. Until then, they leave half of the free room to other loops.
    const bool isLast = count == most || 16 * (staying + passing) / 15 > earlierBytes;
    if ((isLast || staying + (2 * passing) <= heap.capacity()) && makeRoom(residency, device, needs)) {
      for (StreamedWindow& window : windows)
        std::erase_if(window.needs, [&](const Need& each) {
          return std::ranges::find(needs, each.storage, &Need::storage)->windowBytes == 0;
        });
      return windows;
    }
    if (isLast) return {};
    earlierBytes = staying + passing;
  }
}

}  // namespace xmp
