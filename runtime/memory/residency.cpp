#include "memory/residency.h"

#include <tuple>

int xmp_rt_device_resident = 0;

namespace xmp {
namespace {

/// `storages` are by the end of their spans. `visit` may take its storage out of them.
template <class Storages, class Visit>
void forEachIn(const Storages& storages, Interval bytes, Visit visit) {
  for (auto at = storages.upper_bound(bytes.begin);
       at != storages.end() && at->second->span().overlaps(bytes);)
    visit(*(at++)->second);
}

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

void Residency::coverOne(const Object& object) {
  Storage* storage = find(object.span.begin);
  if (storage == nullptr || !storage->span().contains(object.span)) {
    remove(object.span, true);
    Interval whole = object.span;
    std::vector<Storage*> parts;
    forEachIn(storages_, object.span, [&](Storage& part) {
      whole = whole.hull(part.span());
      parts.push_back(&part);
    });
    auto made = std::make_unique<Storage>(whole, pool);
    made->absorb(parts);
    for (const Storage* part : parts) storages_.erase(part->span().end);
    storage = (storages_[whole.end] = std::move(made)).get();
  }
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

void Residency::bringHome(const Footprint& footprint) {
  for (const Run& run : footprint)
    if (run.use != XMP_RT_OVERWRITE)
      forEachIn(pool.active, run.bytes, [&](Storage& storage) { storage.bringHome(run.bytes); });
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

void Residency::acquire(Interval bytes, xmp_rt_use use) {
  if (observer) observer(bytes, use);
  if (lent.empty()) return acquireAll(bytes, use);
  for (const Interval part : subtract(bytes, lent)) acquireAll(part, use);
}

void Residency::acquireAll(Interval bytes, xmp_rt_use use) {
  forEachIn(pool.active, bytes, [&](Storage& storage) {
    if (use != XMP_RT_OVERWRITE) storage.bringHome(bytes);
    if (use != XMP_RT_READ) storage.markWritten(kHost, bytes);
  });
  graph.acquire(bytes, use != XMP_RT_READ);
}

void Residency::acquireUnreplicated(bool write) {
  const std::vector<Interval> loose = subtract(kAnywhere, lifetimes.replicated());
  for (const Interval part : loose) acquire(part, write ? XMP_RT_WRITE : XMP_RT_READ);
  if (!write) return;
  forEachIn(pool.active, kAnywhere, [](Storage& storage) { storage.expose(); });
  for (const Interval part : loose)
    forEachIn(pool.active, part, [](Storage& storage) {
      if (!storage.isPermanent()) storage.unpin();
    });
}

void Residency::discard(Interval bytes) {
  acquire(bytes, XMP_RT_OVERWRITE);
  forEachIn(storages_, bytes, [](Storage& storage) { storage.unpin(); });
  lifetimes.forget(bytes);
}

void Residency::release(Interval bytes) {
  discard(bytes);
  remove(bytes, false);
}

void Residency::evictAll() {
  lent.clear();
  remove(kAnywhere, false);
}

void Residency::abandonAll() {
  for (auto& [end, storage] : storages_) std::ignore = storage.release();
  storages_.clear();
  pool.active.clear();
}

void Residency::trustHost(Interval bytes) {
  if (observer) observer(bytes, XMP_RT_OVERWRITE);
  forEachIn(pool.active, bytes, [&](Storage& storage) { storage.trustHost(bytes); });
}

Storage* Residency::residentAround(const Pattern& pattern) const {
  Storage* storage = find(pattern.front().begin);
  return storage != nullptr && storage->isResident() && storage->span().contains(hullOf(pattern)) ? storage
                                                                                                  : nullptr;
}

void Residency::beginRead(const Pattern& pattern) {
  if (!isDeviceResident()) return;
  Storage* packer = isContiguous(pattern) ? nullptr : residentAround(pattern);
  if (packer == nullptr || !packer->gather(pattern)) bringHome({{hullOf(pattern)}});
}

void Residency::read(const Pattern& pattern) {
  beginRead(pattern);
  graph.acquire(hullOf(pattern), false);
}

void Residency::write(const Pattern& pattern, const char* packed) {
  Storage* packer = isContiguous(pattern) ? nullptr : residentAround(pattern);
  if (packer != nullptr && packer->scatter(pattern, packed)) return;
  const Interval hull = hullOf(pattern);
  acquire(hull, bytesOf(pattern) == hull.size() ? XMP_RT_OVERWRITE : XMP_RT_WRITE);
  unpack(pattern, packed);
}

}  // namespace xmp
