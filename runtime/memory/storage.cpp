// The half of Storage that keeps its copies coherent.
#include "memory/storage.h"

#include <unistd.h>

namespace xmp {
namespace {

/// An upload up to this size takes a snapshot of its bytes.
constexpr Index kMostCopiedBytes = 1 << 17;
constexpr Index kLeastPinnedBytes = 1 << 20;

}  // namespace

Storage::Storage(Interval span, StoragePool& pool)
    : span_(span), pool_(pool), deviceCopies_(pool.heaps.size()), copies_(span) {}

Storage::~Storage() {
  unpin();
  markWritten(kHost, span_);
  for (size_t device = 0; device < deviceCopies_.size(); ++device) replaceBuffers(device, {}, {});
}

void Storage::noteState() {
  isResident_ = copies_.isAnyOnDevice();
  if (!isResident_) scans.clear();
  const bool isActive = isResident_ || (pinner_ && !isPermanent_);
  if (std::exchange(isActive_, isActive) == isActive) return;
  if (isActive) pool_.active[span_.end] = this;
  if (!isActive) pool_.active.erase(span_.end);
}

void Storage::setPermanent(bool isPermanent) {
  if (std::exchange(isPermanent_, isPermanent) != isPermanent) noteState();
}

Memories Storage::holdersOf(Interval bytes) const {
  Memories common = kHost | kDevices;
  for (const Copies::Stretch& stretch : copies_.of(bytes)) common &= stretch.holders;
  return common;
}

void Storage::allowPinning(Interval bytes) {
  const Index page = getpagesize();
  if (!pinner_ && !wasUnpinned_) pinnable_ = {ceilDiv(bytes.begin, page) * page, bytes.end / page * page};
}

void Storage::unpin() {
  const Interval pinned = std::exchange(pinnable_, {});
  if (!pinner_) return;
  // Pinning costs more than a transfer, so memory that had to be unpinned once stays so.
  wasUnpinned_ = true;
  pool_.graph.wait({pool_.graph.add({*pinner_, Stream::Housekeeping, Pinning{pinned, true}})});
  pinner_.reset();
  noteState();
}

std::vector<Interval> Storage::piecesOf(Interval bytes, size_t device) {
  if (!pinner_ && pool_.graph.machine.traits[device].wantsPinning && pinnable_.size() >= kLeastPinnedBytes) {
    pinner_ = device;
    pinning_ = {pool_.graph.add({device, Stream::Housekeeping, Pinning{pinnable_}})};
    noteState();
  }
  if (!pinner_ || !bytes.overlaps(pinnable_)) return {bytes};
  std::vector<Interval> pieces = subtract(bytes, {pinnable_});
  pieces.push_back(bytes.intersect(pinnable_));
  return pieces;
}

void Storage::download(size_t device, Interval bytes) {
  for (const Interval piece : piecesOf(bytes, device))
    pool_.graph.download(device, label->name, {on(device, piece.begin), patternOf(piece), meter()}, pinning_);
  copies_.change(bytes, ~Memories{0}, kHost);
}

void Storage::bringHome(Interval bytes) {
  if (!isResident_ || isIn(kHost, bytes)) return;
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & kHost) != 0) continue;
    download(firstDeviceOf(holders), stretch);
    traffic->fromDevices += stretch.size();
  }
}

std::vector<char> Storage::snapshotTo(Memories devices, Interval bytes) {
  std::vector<char> snapshot(pointerTo(bytes.begin), pointerTo(bytes.end));
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    if ((devices & memoryOf(device)) == 0) continue;
    pool_.graph.upload(
        device, label->name,
        {patternOf(addressesOf(snapshot.data(), bytes.size())), on(device, bytes.begin), true});
    traffic->toDevices += bytes.size();
  }
  copies_.change(bytes, 0, kHost | devices);
  noteState();
  return snapshot;
}

void Storage::mergeHome(Interval bytes, const char* before) {
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & kHost) != 0) continue;
    const size_t device = firstDeviceOf(holders);
    std::vector<char> after(stretch.size());
    const Pattern target = patternOf(addressesOf(after.data(), stretch.size()));
    pool_.graph.wait(
        {pool_.graph.download(device, label->name, {on(device, stretch.begin), target, meter()})});
    traffic->fromDevices += stretch.size();
    takeChanges(before + (stretch.begin - bytes.begin), after.data(), stretch);
  }
  markWritten(kHost, bytes);
}

void Storage::bringTo(size_t device, Interval bytes) {
  if (isIn(memoryOf(device), bytes)) return;
  TaskGraph& graph = pool_.graph;
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & memoryOf(device)) != 0) continue;
    const bool isOnHost = (holders & kHost) != 0;
    const Memories peers = holders & graph.machine.traits[device].peers;
    const DeviceAddress target = on(device, stretch.begin);
    (isOnHost ? traffic->toDevices : traffic->betweenDevices) += stretch.size();
    if (!isOnHost && peers != 0) {
      const size_t peer = firstDeviceOf(peers);
      graph.add({device, Stream::Uploads, PeerCopy{peer, on(peer, stretch.begin), target, stretch.size()},
                 label->name});
    } else {
      if (!isOnHost) download(firstDeviceOf(holders), stretch);
      const bool isSnapshot = stretch.size() <= kMostCopiedBytes && !graph.isArriving(stretch);
      for (const Interval piece : isSnapshot ? std::vector{stretch} : piecesOf(stretch, device))
        graph.upload(device, label->name, {patternOf(piece), on(device, piece.begin), isSnapshot}, pinning_);
    }
    copies_.change(stretch, ~Memories{0}, memoryOf(device));
    if (!isResident_) noteState();
  }
}

void Storage::markWritten(Memories memory, Interval bytes) {
  scans.clear();
  if (memory == kHost && !isResident_) return;
  copies_.change(bytes, 0, memory);
  if (memory == kHost || !isResident_) noteState();
}

std::optional<std::vector<Storage::Parcel>> Storage::parcelsOf(const Pattern& pattern,
                                                               Memories (*choose)(Memories holders)) {
  const std::vector<Copies::Stretch> stretches = copies_.of(hullOf(pattern));
  std::vector<Parcel> parcels;
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    Pattern part;
    for (const auto& [bytes, holders] : stretches)
      if ((choose(holders) & memoryOf(device)) != 0)
        std::ranges::copy(clip(pattern, bytes), std::back_inserter(part));
    if (part.empty()) continue;
    DeviceHeap::Scratch room = pool_.heaps[device].borrow(bytesOf(part));
    if (!room) return std::nullopt;
    parcels.push_back({device, std::move(part), std::move(room)});
  }
  return parcels;
}

void Storage::copyPacked(size_t device, const Pattern& pattern, DeviceAddress packed, bool packs) {
  const DeviceAddress zero = on(device, 0);
  BlockCopies blocks;
  for (auto [block, dense] : rectanglesOf(pattern)) {
    block.begin += zero.offset;
    dense.begin += packed.offset;
    blocks.push_back(packs ? BlockCopy{zero.buffer, packed.buffer, block, dense}
                           : BlockCopy{packed.buffer, zero.buffer, dense, block});
  }
  pool_.graph.add({device, Stream::Kernels, std::move(blocks), label->name});
}

void Storage::pack(size_t device, const Pattern& pattern, DeviceAddress packed) {
  copyPacked(device, pattern, packed, true);
}

void Storage::unpack(size_t device, DeviceAddress packed, const Pattern& pattern) {
  copyPacked(device, pattern, packed, false);
  markWritten(memoryOf(device), hullOf(pattern));
}

bool Storage::gather(const Pattern& pattern) {
  const auto parcels = parcelsOf(pattern, [](Memories holders) {
    return (holders & kHost) != 0 ? 0 : memoryOf(firstDeviceOf(holders));
  });
  if (!parcels) return false;
  for (const auto& [device, part, room] : *parcels) {
    pack(device, part, room.address());
    pool_.graph.download(device, label->name, {room.address(), part, meter()});
    traffic->fromDevices += bytesOf(part);
  }
  return true;
}

bool Storage::scatter(const Pattern& pattern, const char* packed) {
  const auto parcels = parcelsOf(pattern, [](Memories holders) { return holders; });
  if (!parcels) return false;
  scans.clear();
  pool_.graph.acquire(hullOf(pattern), true);
  xmp::unpack(pattern, packed);
  for (const auto& [device, part, room] : *parcels) {
    pool_.graph.upload(device, label->name, {part, room.address(), true});
    copyPacked(device, part, room.address(), false);
    traffic->toDevices += bytesOf(part);
  }
  return true;
}

void Storage::expose() {
  for (const auto& [bytes, holders] : copies_.of(span_))
    if ((holders & kDevices) != 0) copies_.change(bytes, ~Memories{0}, kExposed);
}

void Storage::trustHost(Interval bytes) {
  scans.clear();
  for (const auto& [stretch, holders] : copies_.of(bytes))
    if ((holders & kExposed) != 0) markWritten(kHost, stretch);
}

}  // namespace xmp
