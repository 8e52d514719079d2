#include "memory/records/mover.h"

#include <cstring>

#include "base/reduction.h"

namespace xmp {
namespace {

/// Where a parcel starts, if it lies in a row there.
RecordPlace rowIn(RecordPlace place, const RecordList::Parcel& parcel) {
  return {place.device, place.start + (place.isPacked ? parcel.packed : parcel.bytes).begin, true};
}

/// All but its list. `row` is in the same memory.
RecordCopy copyBetween(RecordPlace place, RecordPlace row, const RecordList::Parcel& parcel,
                       Index recordBytes) {
  if (parcel.isListed() && !place.isPacked)
    return {place.start, row.start, {}, parcel.positions.size(), recordBytes, parcel.bytes};
  return {rowIn(place, parcel).start, row.start, {}, 1, parcel.packed.size(), {0, parcel.packed.size()}};
}

void copyOnHost(const RecordCopy& copy, std::span<const int> slots) {
  static constexpr std::array kFirst{0};
  char* const packed = pointerTo(copy.packed.offset);
  forEachRecord(slots.empty() ? kFirst : slots, copy.recordBytes, [&](Index offset, Index place, Index size) {
    char* const record = pointerTo(copy.records.offset + offset);
    if (const std::optional<Folding> folding = copy.folding) {
      combineChanged(reductionOf(record, size / sizeOf(folding->type), folding->type, folding->op),
                     packed + place);
    } else {
      copy.packs ? std::memcpy(packed + place, record, size) : std::memcpy(record, packed + place, size);
    }
  });
}

bool suitsKernel(Folding folding, DeviceAddress first, DeviceAddress second) {
  return folding.type >= XMP_RT_I8 && folding.type <= XMP_RT_F64 &&
         (first.offset | second.offset) % sizeOf(folding.type) == 0;
}

}  // namespace

struct RecordMover::Trip {
  const Storage* storage;
  RecordList& list;
  const RecordList::Parcel& parcel;
  std::vector<DeviceHeap::Scratch> loans{};
  bool isPossible = true;
};

RecordMover::~RecordMover() {
  finish();
  for (const std::vector<char>& buffer : buffers_)
    graph_.acquire(addressesOf(buffer.data(), std::ssize(buffer)), true);
}

RecordPlace RecordMover::roomOn(int device, Trip& trip) {
  const Index bytes = trip.parcel.packed.size();
  if (device < 0) return RecordPlace::onHost(addressesOf(buffers_.emplace_back(bytes).data(), 0).begin, true);
  const DeviceHeap::Scratch& loan = trip.loans.emplace_back(residency_.pool.heaps[device].borrow(bytes));
  trip.isPossible &= static_cast<bool>(loan);
  return {device, loan.address(), true};
}

DeviceAddress RecordMover::slotsOn(int device, Trip& trip) {
  DeviceHeap::Scratch& slots = trip.list.onDevices[device];
  const Interval bytes =
      addressesOf(trip.list.slots().data(), static_cast<Index>(trip.list.slots().size_bytes()));
  const bool isNew = !slots;
  if (isNew) slots = residency_.pool.heaps[device].borrow(bytes.size());
  if (isNew && slots) {
    graph_.upload(device, trip.storage->label->name, {bytes, slots.address(), true});
    trip.storage->traffic->toDevices += bytes.size();
  }
  trip.isPossible &= static_cast<bool>(slots);
  return slots.address() + (trip.parcel.positions.begin * Index{sizeof(int)});
}

void RecordMover::carry(const Trip& trip, RecordPlace from, RecordPlace to) {
  const Index bytes = trip.parcel.packed.size();
  const Storage& storage = *trip.storage;
  const char* name = storage.label->name;
  Traffic& traffic = *storage.traffic;
  (from.isOnHost() ? traffic.toDevices
   : to.isOnHost() ? traffic.fromDevices
                   : traffic.betweenDevices) += bytes;
  if (!from.isOnHost() && !to.isOnHost() &&
      (graph_.machine.traits[to.device].peers & memoryOf(from.device)) != 0) {
    graph_.add({static_cast<size_t>(to.device), Stream::Uploads,
                PeerCopy{static_cast<size_t>(from.device), from.start, to.start, bytes}, name});
    return;
  }
  const Interval onHost = from.isOnHost() ? Interval{0, bytes}.shift(from.start.offset)
                          : to.isOnHost() ? Interval{0, bytes}.shift(to.start.offset)
                                          : addressesOf(buffers_.emplace_back(bytes).data(), bytes);
  if (!from.isOnHost()) graph_.download(from.device, name, {from.start, onHost, storage.meter()});
  if (!to.isOnHost()) graph_.upload(to.device, name, {onHost, to.start, from.isOnHost()});
}

bool RecordMover::move(const Storage* storage, RecordList& list, const RecordList::Parcel& parcel,
                       RecordPlace from, RecordPlace to, std::optional<Folding> folding) {
  Trip trip{storage, list, parcel};
  const bool stays = from.device == to.device;
  const bool packs = parcel.isListed() && !from.isPacked;
  const bool scatters = parcel.isListed() && !to.isPacked;
  const bool unpacks = scatters || folding || (stays && !packs);
  const RecordPlace sent = !packs              ? rowIn(from, parcel)
                           : stays && !unpacks ? rowIn(to, parcel)
                                               : roomOn(from.device, trip);
  const RecordPlace received = stays ? sent : unpacks ? roomOn(to.device, trip) : rowIn(to, parcel);
  RecordCopy packing = copyBetween(from, sent, parcel, list.recordBytes());
  RecordCopy unpacking = copyBetween(to, received, parcel, list.recordBytes());
  packing.packs = true;
  unpacking.folding = folding;
  if (packs && !from.isOnHost()) {
    if (!graph_.machine.copiesRecords(from.device)) return false;
    packing.list = slotsOn(from.device, trip);
  }
  if (unpacks && !to.isOnHost()) {
    if ((folding && !suitsKernel(*folding, unpacking.records, unpacking.packed)) ||
        !graph_.machine.copiesRecords(to.device))
      return false;
    if (scatters) unpacking.list = slotsOn(to.device, trip);
  }
  if (!trip.isPossible) return false;

  const std::span slots = list.slots().subspan(parcel.positions.begin, parcel.positions.size());
  const auto run = [&](int device, const RecordCopy& copy, std::span<const int> which) {
    if (device < 0) return copyOnHost(copy, which);
    graph_.add({static_cast<size_t>(device), Stream::Kernels, copy, storage->label->name});
  };
  if (packs) run(from.device, packing, slots);
  if (!stays) carry(trip, sent, received);
  if (stays || !to.isOnHost()) {
    if (unpacks) run(to.device, unpacking, slots.first(scatters ? slots.size() : 0));
    return true;
  }
  Arrival& arrival = arrivals_.emplace_back(
      Arrival{{{Interval{0, parcel.packed.size()}.shift(received.start.offset)}}, [] {}});
  if (!unpacks) return true;
  arrival.accesses.push_back({unpacking.reach.shift(unpacking.records.offset), true});
  // The list may be gone by then.
  arrival.unpack = [unpacking, kept = std::vector(slots.begin(), scatters ? slots.end() : slots.begin())] {
    copyOnHost(unpacking, kept);
  };
  return true;
}

void RecordMover::finish() {
  for (const auto& [accesses, unpack] : std::exchange(arrivals_, {}))
    graph_.run({HostTask::Kind::Receive, accesses}, unpack);
}

}  // namespace xmp
