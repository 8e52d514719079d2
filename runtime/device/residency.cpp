#include "device/residency.h"

#include <pthread.h>

#include <functional>
#include <numeric>

namespace xmp {
namespace {

constexpr size_t kMostPieces = 512;
constexpr size_t kMostStorages = 256;
/// The compiler does not announce the host's uses of scalars, which are this large at most.
constexpr Index kScalarBytes = 32;

Interval stackOfThisThread() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return addressesOf(lowest, static_cast<Index>(bytes));
}

/// The largest unit that divides `unit` and the distance from the span's start to each run's ends.
Index commonUnit(Index unit, Interval span, std::span<const Run> runs) {
  for (const Run& run : runs)
    if (run.bytes.overlaps(span))
      unit = std::gcd(unit, std::gcd(run.bytes.begin - span.begin, run.bytes.end - span.begin));
  return unit;
}

std::vector<Interval> mergeOverlapping(std::vector<Interval> spans) {
  std::erase_if(spans, std::mem_fn(&Interval::empty));
  std::ranges::sort(spans, {}, &Interval::begin);
  std::vector<Interval> merged;
  for (const Interval span : spans) {
    if (merged.empty() || !merged.back().overlaps(span)) merged.emplace_back();
    merged.back() = merged.back().hull(span);
  }
  return merged;
}

}  // namespace

Residency::Residency(const std::vector<Device>& devices) : devices_(devices), stack_(stackOfThisThread()) {}

bool Residency::cover(std::vector<Interval> objects, std::span<const Run> runs) {
  objects = mergeOverlapping(std::move(objects));
  const auto coverAll = [&] {
    return std::ranges::all_of(objects, [&](Interval span) { return coverOne(span, runs); });
  };
  if (storages_.size() > kMostStorages)
    std::erase_if(storages_, [](const auto& storage) { return !storage->isResident(); });
  if (coverAll()) return true;
  storages_.clear();
  return coverAll();
}

bool Residency::coverOne(Interval span, std::span<const Run> runs) {
  Interval whole = span;
  for (const auto& storage : storages_) {
    if (!storage->span().overlaps(span)) continue;
    if (storage->span().contains(span) && storage->pieceCount() <= kMostPieces &&
        commonUnit(storage->unit(), storage->span(), runs) == storage->unit())
      return true;
    whole = whole.hull(storage->span());
  }
  release(whole);
  // StarPU counts a handle's units in 32 bits.
  const Index unit = whole.size() <= UINT32_MAX ? 1 : commonUnit(whole.size(), whole, runs);
  auto storage = Storage::create(whole, unit, devices_);
  if (!storage) return false;
  storages_.push_back(std::move(storage));
  return true;
}

Storage& Residency::at(Index address) {
  return **std::ranges::find_if(storages_,
                                [&](const auto& storage) { return storage->span().contains(address); });
}

bool Residency::isIdle() const { return std::ranges::none_of(storages_, &Storage::isResident); }

bool Residency::isReplicated(const Storage& storage) const {
  return std::ranges::any_of(replicated_, [&](Interval bytes) { return bytes.contains(storage.span()); });
}

void Residency::acquire(Interval bytes, starpu_data_access_mode mode) {
  for (const auto& storage : storages_) storage->acquire(bytes, mode);
}

void Residency::acquireUnreplicated(bool write) {
  for (const auto& storage : storages_) {
    if (!storage->isResident()) continue;
    if (!isReplicated(*storage)) storage->acquire(kAnywhere, accessMode(write));
    if (write) storage->expose();
  }
}

void Residency::settle() {
  for (const auto& storage : storages_) {
    if (!storage->isResident()) continue;
    if (storage->span().size() <= kScalarBytes ||
        (stack_.overlaps(storage->span()) && !isReplicated(*storage)))
      storage->acquire(kAnywhere, STARPU_RW);
  }
}

void Residency::release(Interval bytes) {
  std::erase_if(storages_, [&](const auto& storage) { return storage->span().overlaps(bytes); });
}

void Residency::discard(Interval bytes) {
  acquire(bytes, STARPU_W);
  release(bytes);
}

void Residency::beginReplicating(Interval bytes) {
  std::erase_if(storages_, [&](const auto& storage) {
    return storage->span().overlaps(bytes) && !bytes.contains(storage->span()) && !isReplicated(*storage);
  });
  acquire(bytes, STARPU_R);
  replicated_.push_back(bytes);
}

void Residency::endReplicating(int count) {
  replicated_.resize(replicated_.size() - count);
  settle();
}

Interval Residency::replicatedAround(Index address) const {
  Interval around;
  for (const Interval bytes : replicated_)
    if (bytes.contains(address)) around = around.hull(bytes);
  return around;
}

void Residency::trustHost(Interval bytes) {
  for (const auto& storage : storages_) storage->trustHost(bytes);
}

}  // namespace xmp
