#include "memory/residency.h"

#include <tuple>

#include "memory/blocks/blocks.h"

int xmp_rt_device_resident = 0;

namespace xmp {
namespace {

/// Objects that overlap must end up in one storage, even if none of it is resident yet.
std::vector<Residency::Object> mergeOverlapping(std::vector<Residency::Object> sorted) {
  std::ranges::sort(sorted, {}, [](const Residency::Object& object) { return object.span.begin; });
  std::vector<Residency::Object> merged;
  merged.reserve(sorted.size());
  for (const Residency::Object& object : sorted) {
    if (object.span.empty()) continue;
    if (merged.empty() || !merged.back().span.overlaps(object.span)) merged.push_back(object);
    const Interval span = merged.back().span.hull(object.span);
    const bool mayHoldOthers = merged.back().mayHoldOthers || object.mayHoldOthers;
    if (object.isWhole) merged.back() = object;
    merged.back().span = span;
    merged.back().mayHoldOthers = mayHoldOthers;
  }
  return merged;
}

}  // namespace

Storage* Residency::find(Index address) const {
  const auto found = storages_.upper_bound(address);
  return found != storages_.end() && found->second->span().contains(address) ? found->second.get() : nullptr;
}

Index Residency::nextResident(Index address) const {
  for (auto at = pool.active.upper_bound(address); at != pool.active.end(); ++at)
    if (at->second->isResident()) return std::max(address, at->second->span().begin);
  return XMP_RT_FAR;
}

bool Residency::isLent(const Storage& storage) const {
  return std::ranges::any_of(lent, [&](Interval bytes) { return storage.span().overlaps(bytes); });
}

void Residency::remove(Interval bytes, bool sparesResident) {
  forEachIn(storages_, bytes, [&](Storage& storage) {
    if ((sparesResident && storage.isResident()) || isLent(storage)) return;
    acquire(storage.span(), XMP_RT_READ);
    coveredBytes_ -= storage.span().size();
    storages_.erase(storage.span().end);
  });
}

void Residency::cover(std::vector<Object> objects) {
  constexpr size_t kFewStorages = 256;
  while (pool.heaps.size() < graph.machine.traits.size()) {
    pool.heaps.emplace_back(graph, pool.heaps.size());
    pool.byAge.emplace_back();
  }
  if (storages_.size() > std::max(kFewStorages, 2 * storagesAfterSweep_)) {
    remove(kAnywhere, true);
    storagesAfterSweep_ = storages_.size();
  }
  const auto isCovered = [&](const Object& object) {
    const Storage* storage = find(object.span.begin);
    return storage != nullptr && storage->span().contains(object.span);
  };
  const std::vector<Object> merged = mergeOverlapping(std::move(objects));
  // Replacing a dead object's storage for one object may uncover another.
  do {
    for (const Object& object : merged) coverOne(object);
  } while (!std::ranges::all_of(merged, isCovered));
}

/// The storage of a larger block that has been freed could not be protected.
bool Residency::hasOutlived(const Storage& storage, Interval object) const {
  if (storage.isResident() || storage.isPermanent() || storage.span() == object || isLent(storage))
    return false;
  const Interval block = blocks::allocatedAround(object.begin);
  return block.contains(object) && !block.contains(storage.span());
}

void Residency::coverOne(const Object& object) {
  Storage* storage = find(object.span.begin);
  const bool isNew =
      storage == nullptr || !storage->span().contains(object.span) || hasOutlived(*storage, object.span);
  if (isNew) {
    remove(object.span, true);
    Interval whole = object.span;
    std::vector<Storage*> parts;
    forEachIn(storages_, object.span, [&](Storage& part) {
      whole = whole.hull(part.span());
      parts.push_back(&part);
      coveredBytes_ -= part.span().size();
    });
    coveredBytes_ += whole.size();
    auto made = std::make_unique<Storage>(whole, pool);
    made->absorb(parts);
    for (const Storage* part : parts) storages_.erase(part->span().end);
    storage = (storages_[whole.end] = std::move(made)).get();
  }
  if (isNew || (!storage->isResident() && !storage->isPermanent()))
    storage->home = homeOf(storage->span(), object.isWhole && storage->span() == object.span, lifetimes);
  storage->faultedBytes = 0;
  if (object.isWhole || (!storage->isResident() && !storage->isPermanent())) {
    const bool isOnStack = lifetimes.isOnStack(object.span);
    const xmp_rt_label* local = isOnStack ? lifetimes.labelOfLocal(object.span.begin) : nullptr;
    storage->label = local != nullptr ? local : object.label;
    storage->setPermanent(object.isWhole && !isOnStack);
    if (!isOnStack && !object.mayHoldOthers) storage->allowPinning(object.span);
  }
  storage->traffic = &traffic_[storage->label];
}

bool Residency::isIn(Memories memories, const Footprint& footprint) const {
  return std::ranges::all_of(footprint, [&](const Run& run) {
    bool holds = memories != kHost || !graph.isArriving(run.bytes);
    forEachIn(storages_, run.bytes,
              [&](const Storage& storage) { holds = holds && storage.isIn(memories, run.bytes); });
    return holds;
  });
}

void Residency::bringTo(size_t device, const Footprint& footprint) {
  for (const Run& run : footprint)
    if (run.use != XMP_RT_OVERWRITE) find(run.bytes.begin)->bringTo(device, run.bytes);
}

void Residency::markWritten(Memories memory, const Footprint& footprint) {
  for (const Run& run : footprint)
    if (run.written())
      forEachIn(storages_, run.bytes, [&](Storage& storage) { storage.markWritten(memory, run.bytes); });
}

void Residency::discard(Interval bytes) {
  const std::lock_guard working(gate);
  const HostTraffic before = pool.moved;
  acquire(bytes, XMP_RT_OVERWRITE);
  forEachIn(storages_, bytes, [](Storage& storage) { storage.unpin(); });
  lifetimes.forget(bytes);
  std::erase_if(streamed_, [&](Interval each) {
    return bytes.contains(each) && exposed.erase(pointerTo(each.begin)) > 0;
  });
  pool.moved = before;
}

void Residency::release(Interval bytes) {
  const std::lock_guard working(gate);
  discard(bytes);
  remove(bytes, false);
}

void Residency::evictAll() {
  lent.clear();
  remove(kAnywhere, false);
  protection.raise(kAnywhere, Protection::Open);
}

void Residency::abandonAll() {
  for (auto& [end, storage] : storages_) std::ignore = storage.release();
  storages_.clear();
  pool.active.clear();
  pool.loose.clear();
  pool.looseToReads.clear();
  protection.abandon();
}

Storage* Residency::residentAround(const Pattern& pattern) const {
  Storage* storage = find(pattern.front().begin);
  return storage != nullptr && storage->isResident() && storage->span().contains(hullOf(pattern)) ? storage
                                                                                                  : nullptr;
}

void Residency::openHeld(const Storage& storage, const Pattern& pattern, xmp_rt_use use) {
  for (const auto& [bytes, holders] : storage.stretchesOf(hullOf(pattern))) {
    if ((holders & kHost) == 0) continue;
    if (pool.isWatched) acquire(bytes, use);
    graph.acquire(bytes, use != XMP_RT_READ);
    pool.raise(pagesAround(bytes), Protection::levelFor(use));
  }
}

bool Residency::beginPacking(const Pattern& pattern, char* packed) {
  constexpr Index kMostContiguousBytes = 1 << 20;
  Storage* storage =
      isContiguous(pattern) && bytesOf(pattern) > kMostContiguousBytes ? nullptr : residentAround(pattern);
  if (storage != nullptr) openHeld(*storage, pattern, XMP_RT_READ);
  return storage != nullptr && storage->gather(pattern, packed);
}

void Residency::read(const Pattern& pattern, char* packed) {
  if (beginPacking(pattern, packed)) return graph.acquire(addressesOf(packed, bytesOf(pattern)), false);
  acquire(hullOf(pattern), XMP_RT_READ);
  pack(pattern, packed);
}

void Residency::write(const Pattern& pattern, const char* packed) {
  Storage* storage = isContiguous(pattern) ? nullptr : residentAround(pattern);
  if (storage != nullptr) openHeld(*storage, pattern, XMP_RT_WRITE);
  if (storage != nullptr && storage->scatter(pattern, packed)) return;
  const Interval hull = hullOf(pattern);
  acquire(hull, bytesOf(pattern) == hull.size() ? XMP_RT_OVERWRITE : XMP_RT_WRITE);
  unpack(pattern, packed);
}

}  // namespace xmp
