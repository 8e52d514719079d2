#include "memory/room.h"

namespace xmp {
namespace {

/// False if there is none, but for those that are lent or needed.
bool evictOldest(Residency& residency, size_t device, std::span<const Need> needs) {
  const std::list<Storage*>& byAge = residency.pool.byAge[device];
  const auto victim = std::ranges::find_if(byAge, [&](const Storage* each) {
    return !residency.isLent(*each) && std::ranges::count(needs, each, &Need::storage) == 0;
  });
  if (victim == byAge.end()) return false;
  (*victim)->evict(device);
  return true;
}

bool makeWayFor(Residency& residency, size_t device, Index bytes) {
  const DeviceHeap& heap = residency.pool.heaps[device];
  return bytes <= std::min(heap.capacity(), heap.largestBuffer()) && evictOldest(residency, device, {});
}

}  // namespace

std::vector<Need> needsOf(const Residency& residency, const Footprint& footprint) {
  std::vector<Need> needs;
  needs.reserve(footprint.size());
  std::map<const Storage*, size_t> places;
  for (const Run& run : footprint) {
    Storage* storage = residency.find(run.bytes.begin);
    const auto [place, isNew] = places.try_emplace(storage, needs.size());
    Need& need = isNew ? needs.emplace_back(Need{storage, {}}) : needs[place->second];
    need.bytes = need.bytes.hull(run.bytes);
  }
  return needs;
}

bool makeRoom(Residency& residency, size_t device, std::span<const Need> needs, bool isProvisional) {
  const DeviceHeap& heap = residency.pool.heaps[device];
  const auto couldFit = [&] {
    Index bytes = 0;
    for (const Need& need : needs) bytes += need.totalBytes();
    return bytes <= heap.capacity() && std::ranges::all_of(needs, [&](const Need& need) {
             return need.bufferBytes() <= heap.largestBuffer();
           });
  };
  const auto isMet = [&](const Need& need) {
    if (residency.isLent(*need.storage) && need.storage->spanOn(device) == need.storage->span()) return true;
    return need.windowBytes != 0 ? need.storage->holdWindows(device, need.windowBytes, Need::kWindowBuffers)
                                 : need.storage->hold(device, need.bytes, isProvisional);
  };
  while (couldFit()) {
    if (std::ranges::all_of(needs, isMet)) return true;
    if (evictOldest(residency, device, needs)) continue;
    // What is in the way now is the rest of the same arrays, or a copy beside its larger successor.
    for (const Need& need : needs)
      if (!residency.isLent(*need.storage) && need.storage->spanOn(device) != need.bytes)
        need.storage->evict(device);
    return std::ranges::all_of(needs, isMet);
  }
  return false;
}

Buffer allocateRoom(Residency& residency, size_t device, Index bytes) {
  DeviceHeap& heap = residency.pool.heaps[device];
  Buffer room = heap.allocate(bytes);
  while (room.handle == 0 && makeWayFor(residency, device, bytes)) room = heap.allocate(bytes);
  return room;
}

DeviceHeap::Scratch borrowRoom(Residency& residency, size_t device, Index bytes) {
  DeviceHeap& heap = residency.pool.heaps[device];
  DeviceHeap::Scratch room = heap.borrow(bytes);
  while (!room && makeWayFor(residency, device, bytes)) room = heap.borrow(bytes);
  return room;
}

}  // namespace xmp
