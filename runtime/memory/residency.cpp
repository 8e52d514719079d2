#include "memory/residency.h"

#include <tuple>

namespace xmp {
namespace {

constexpr size_t kMostStorages = 256;

}  // namespace

template <class Visit>
void Residency::forEachIn(Interval bytes, Visit visit) const {
  for (auto at = storages_.upper_bound(bytes.begin);
       at != storages_.end() && at->second->span().overlaps(bytes); ++at)
    visit(*at->second);
}

Storage* Residency::find(Index address) const {
  const auto found = storages_.upper_bound(address);
  return found != storages_.end() && found->second->span().contains(address) ? found->second.get() : nullptr;
}

Index Residency::nextResident(Index address) const {
  for (auto at = storages_.upper_bound(address); at != storages_.end(); ++at)
    if (at->second->isResident()) return std::max(address, at->second->span().begin);
  return XMP_RT_FAR;
}

bool Residency::isDeviceResident() const {
  return std::ranges::any_of(storages_ | std::views::values, [](const auto& storage) {
    return storage->isResident() || (storage->isPinned() && !storage->isPermanent);
  });
}

void Residency::evict(const std::function<bool(const Storage&)>& chosen) {
  for (auto at = storages_.begin(); at != storages_.end();) {
    const auto isIn = [&](Interval bytes) { return at->second->span().overlaps(bytes); };
    const bool goes = chosen(*at->second) && std::ranges::none_of(lent, isIn);
    if (goes) acquire(at->second->span(), XMP_RT_READ);
    at = goes ? storages_.erase(at) : std::next(at);
  }
}

bool Residency::cover(std::span<const Object> objects, Memories devices) {
  // Objects that overlap must end up in one storage, even if none of it is resident yet.
  std::vector<Object> sorted(objects.begin(), objects.end());
  std::ranges::sort(sorted, {}, [](const Object& object) { return object.span.begin; });
  std::vector<Object> merged;
  for (const Object& object : sorted) {
    if (object.span.empty()) continue;
    if (merged.empty() || !merged.back().span.overlaps(object.span)) merged.push_back(object);
    const Interval span = merged.back().span.hull(object.span);
    const bool mayHoldOthers = merged.back().mayHoldOthers || object.mayHoldOthers;
    if (object.isWhole) merged.back() = object;
    merged.back().span = span;
    merged.back().mayHoldOthers = mayHoldOthers;
  }
  const auto isCovered = [&](const Object& object) {
    const Storage* storage = find(object.span.begin);
    return storage != nullptr && storage->span().contains(object.span);
  };
  // Replacing a dead object's storage for one object may uncover another.
  const auto coverAll = [&] {
    while (std::ranges::all_of(merged, [&](const Object& object) { return coverOne(object, devices); }))
      if (std::ranges::all_of(merged, isCovered)) return true;
    return false;
  };
  const auto isIdle = [](const Storage& storage) { return !storage.isResident(); };
  if (storages_.size() > kMostStorages) evict(isIdle);
  if (coverAll()) return true;
  evict(isIdle);
  if (coverAll()) return true;
  evict([](const Storage&) { return true; });
  if (coverAll()) return true;
  evict(isIdle);
  return false;
}

bool Residency::coverOne(const Object& object, Memories devices) {
  Storage* storage = find(object.span.begin);
  if (storage == nullptr || !storage->span().contains(object.span)) {
    evict([&](const Storage& each) { return !each.isResident() && each.span().overlaps(object.span); });
    Interval whole = object.span;
    forEachIn(object.span, [&](const Storage& part) { whole = whole.hull(part.span()); });
    auto made = std::make_unique<Storage>(whole, devices_);
    bool fits = made->allocate(devices);
    forEachIn(whole, [&](Storage& part) {
      fits = fits && made->absorb(part);
      made->label = part.label;
    });
    if (!fits) return false;
    std::erase_if(storages_, [&](const auto& each) { return each.second->span().overlaps(whole); });
    storage = (storages_[whole.end] = std::move(made)).get();
  }
  if (object.isWhole || (!storage->isResident() && !storage->isPermanent)) {
    const bool isOnStack = lifetimes.isOnStack(object.span);
    const xmp_rt_label* local = isOnStack ? lifetimes.labelOfLocal(object.span.begin) : nullptr;
    storage->label = local != nullptr ? local : object.label;
    storage->isPermanent = object.isWhole && !isOnStack;
    if (!isOnStack && !object.mayHoldOthers) storage->allowPinning(object.span);
  }
  storage->traffic = &traffic_[storage->label];
  return storage->allocate(devices);
}

bool Residency::isIn(Memories memory, const Footprint& footprint) const {
  bool holds = true;
  for (const Run& run : footprint)
    forEachIn(run.bytes, [&](Storage& storage) { holds = holds && storage.isIn(memory, run.bytes); });
  return holds;
}

void Residency::bringHome(const Footprint& footprint, Events& transfers) {
  for (const Run& run : footprint)
    forEachIn(run.bytes, [&](Storage& storage) {
      if (run.use != XMP_RT_OVERWRITE) return storage.bringHome(run.bytes, transfers);
      std::ranges::copy(storage.downloadsTo(run.bytes), std::back_inserter(transfers));
    });
}

void Residency::bringTo(size_t device, const Footprint& footprint, Events& transfers) {
  for (const Run& run : footprint)
    if (run.use != XMP_RT_OVERWRITE) find(run.bytes.begin)->bringTo(device, run.bytes, transfers);
}

void Residency::markWritten(Memories memory, const Footprint& footprint) {
  for (const Run& run : footprint)
    if (run.written())
      forEachIn(run.bytes, [&](Storage& storage) { storage.markWritten(memory, run.bytes); });
}

void Residency::acquire(Interval bytes, xmp_rt_use use) {
  if (observer) observer(bytes, use);
  if (lent.empty()) return acquireAll(bytes, use);
  for (const Interval part : subtract(bytes, lent)) acquireAll(part, use);
}

void Residency::acquireAll(Interval bytes, xmp_rt_use use) {
  forEachIn(bytes, [&](Storage& storage) {
    Events transfers = storage.downloadsTo(bytes);
    if (use != XMP_RT_OVERWRITE) storage.bringHome(bytes, transfers);
    waitFor(transfers);
    if (use != XMP_RT_READ) storage.markWritten(kHost, bytes);
  });
}

void Residency::acquireUnreplicated(bool write) {
  const std::vector<Interval> replicated = lifetimes.replicated();
  for (const auto& [end, storage] : storages_) {
    const std::vector<Interval> parts = subtract(storage->span(), replicated);
    for (const Interval part : parts) acquire(part, write ? XMP_RT_WRITE : XMP_RT_READ);
    if (write) storage->expose();
    if (write && !parts.empty() && !storage->isPermanent) storage->unpin();
  }
}

void Residency::discard(Interval bytes) {
  acquire(bytes, XMP_RT_OVERWRITE);
  forEachIn(bytes, [](Storage& storage) { storage.unpin(); });
  lifetimes.forget(bytes);
}

void Residency::release(Interval bytes) {
  discard(bytes);
  evict([&](const Storage& storage) { return storage.span().overlaps(bytes); });
}

void Residency::evictAll() {
  lent.clear();
  evict([](const Storage&) { return true; });
}

void Residency::abandonAll() {
  for (auto& [end, storage] : storages_) std::ignore = storage.release();
  storages_.clear();
}

void Residency::trustHost(Interval bytes) {
  if (observer) observer(bytes, XMP_RT_OVERWRITE);
  forEachIn(bytes, [&](Storage& storage) { storage.trustHost(bytes); });
}

Storage* Residency::packerOf(const Pattern& pattern) const {
  if (pattern.size() == 1 && pattern.front().isContiguous()) return nullptr;
  Storage* storage = find(pattern.front().begin);
  const bool suits = storage != nullptr && storage->isResident() && storage->span().contains(hullOf(pattern));
  return suits && storage->canPack(pattern) ? storage : nullptr;
}

void Residency::beginRead(const Pattern& pattern, Events& transfers) {
  if (storages_.empty()) return;
  if (Storage* storage = packerOf(pattern)) return storage->gather(pattern, transfers);
  bringHome({{hullOf(pattern)}}, transfers);
}

void Residency::write(const Pattern& pattern, const char* packed) {
  const Interval hull = hullOf(pattern);
  Storage* storage = packerOf(pattern);
  if (storage != nullptr) waitFor(storage->downloadsTo(hull));
  if (storage == nullptr) acquire(hull, bytesOf(pattern) == hull.size() ? XMP_RT_OVERWRITE : XMP_RT_WRITE);
  unpack(pattern, packed);
  if (storage != nullptr) storage->scatter(pattern);
}

}  // namespace xmp
