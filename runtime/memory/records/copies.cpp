#include "memory/records/copies.h"

#include "base/reduction.h"

namespace xmp {
namespace {

using Parcel = RecordList::Parcel;

/// The host's, if it is among the memories.
RecordPlace placeIn(Memories memories, const Storage* storage, Index origin) {
  if ((memories & kHost) != 0) return RecordPlace::onHost(origin);
  const size_t device = firstDeviceOf(memories);
  return {static_cast<int>(device), storage->on(device, origin)};
}

Parcel allOf(Interval bytes) { return {bytes, {}, bytes}; }

}  // namespace

std::vector<Copies::Stretch> RecordCopies::stretchesOf(Interval bytes, Index size) {
  const Storage* storage = residency_.find(bytes.begin);
  if (storage == nullptr || !storage->span().contains(bytes)) return {{bytes, kHost}};
  for (const Copies::Stretch& stretch : storage->stretchesOf(bytes))
    if (const Index excess = (stretch.bytes.begin - bytes.begin) % size; excess != 0)
      residency_.acquire(Interval{0, size}.shift(stretch.bytes.begin - excess), XMP_RT_WRITE);
  std::vector<Copies::Stretch> stretches;
  for (auto [part, holders] : storage->stretchesOf(bytes)) {
    if ((holders & kHost) != 0) holders = kHost;
    if (stretches.empty() || stretches.back().holders != holders) stretches.push_back({part, holders});
    stretches.back().bytes.end = part.end;
  }
  return stretches;
}

void RecordCopies::read(RecordList& list, Index origin, char* packed) {
  const Interval hull = list.hull().shift(origin);
  Storage* storage = residency_.find(hull.begin);
  const RecordPlace target = RecordPlace::onHost(addressesOf(packed, 0).begin, true);
  std::vector<Parcel> onHost;
  for (const auto& [bytes, holders] : stretchesOf(hull))
    for (const Parcel& parcel : list.parcelsIn(bytes.shift(-origin))) {
      const Interval reach = parcel.bytes.shift(origin);
      if (holders != kHost && storage->repaysListing(kHost, reach, parcel.packed.size()) &&
          mover_.move(storage, list, parcel, placeIn(holders, storage, origin), target))
        continue;
      // All the downloads start before any is waited for.
      if (holders != kHost) storage->bringHome(reach);
      onHost.push_back(parcel);
    }
  for (const Parcel& parcel : onHost) {
    residency_.acquire(parcel.bytes.shift(origin), XMP_RT_READ);
    mover_.move(storage, list, parcel, RecordPlace::onHost(origin), target);
  }
}

void RecordCopies::write(const Selection& selection, Interval bytes, RecordPlace from,
                         std::optional<Folding> folding) {
  const Index origin = selection.origin;
  Storage* storage = residency_.find(bytes.begin);
  RecordList none({}, selection.recordBytes);
  std::vector<std::pair<std::shared_ptr<RecordList>, Parcel>> onHost;
  for (const auto& [stretch, holders] : stretchesOf(bytes, folding ? sizeOf(folding->type) : 1)) {
    const RecordPlace to = placeIn(holders, storage, origin);
    const auto moveThere = [&, memories = holders](RecordList& list, const Parcel& parcel) {
      const bool hasMoved = !to.isOnHost() && mover_.move(storage, list, parcel, from, to, folding);
      if (hasMoved) storage->markWritten(memoryOf(firstDeviceOf(memories)), parcel.bytes.shift(origin));
      return hasMoved;
    };
    if (from.device == to.device && !from.isPacked && moveThere(none, allOf(stretch.shift(-origin))))
      continue;
    const std::shared_ptr<RecordList> list = selection.within(stretch.shift(-origin));
    for (const Parcel& parcel : list->parcelsIn(stretch.shift(-origin)))
      if (!moveThere(*list, parcel)) onHost.emplace_back(list, parcel);
  }
  // These come last, since an acquire may bring the rest of a page home.
  for (const auto& [list, parcel] : onHost) {
    residency_.acquire(parcel.bytes.shift(origin), XMP_RT_WRITE);
    if (!mover_.move(storage, *list, parcel, from, RecordPlace::onHost(origin), folding))
      mover_.move(storage, *list, allOf(parcel.bytes), from, RecordPlace::onHost(origin), folding);
  }
}

void RecordCopies::supply(Memories memory, const Selection& selection, Interval bytes) {
  const Index origin = selection.origin;
  Storage& storage = *residency_.find(bytes.begin);
  std::vector<Copies::Stretch> lacking = storage.stretchesOf(bytes);
  std::erase_if(lacking, [&](const Copies::Stretch& each) { return (each.holders & memory) != 0; });
  for (const auto& [stretch, holders] : lacking) {
    const std::shared_ptr<RecordList> list = selection.within(stretch.shift(-origin));
    for (const Parcel& parcel : list->parcelsIn(stretch.shift(-origin))) {
      const Interval reach = parcel.bytes.shift(origin);
      if (storage.repaysListing(memory, reach, parcel.packed.size())) {
        if ((holders & kHost) != 0) residency_.acquire(reach, XMP_RT_READ);
        if (memory == kHost) residency_.pool.raise(pagesAround(reach), Protection::Open);
        if (mover_.move(&storage, *list, parcel, placeIn(holders, &storage, origin),
                        placeIn(memory, &storage, origin)))
          continue;
      }
      memory == kHost ? storage.bringHome(reach) : storage.bringTo(firstDeviceOf(memory), reach);
    }
  }
}

}  // namespace xmp
