// The half of Storage that keeps its copies coherent.
#include "memory/storage.h"

#include <unistd.h>

namespace xmp {
namespace {

/// An upload up to this size takes a snapshot of its bytes.
constexpr Index kMostCopiedBytes = 1 << 17;
constexpr Index kLeastPinnedBytes = 1 << 20;
/// Filling closed pages takes an extra copy, and opening them takes two changes of protection.
constexpr Index kMostFilledBytes = 1 << 16;
constexpr Index kClosedPieceBytes = 1 << 20;

}  // namespace

void StoragePool::raise(Interval pages, Protection::Level level) {
  for (const Interval part : protection.below(pages, level)) {
    forEachIn(active, part, [](Storage& storage) { storage.setLoose(true); });
    protection.raise(part, level);
  }
}

Storage::Storage(Interval span, StoragePool& pool)
    : version(++pool.versions), span_(span), pool_(pool), deviceCopies_(pool.heaps.size()), copies_(span) {}

Storage::~Storage() {
  unpin();
  markWritten(kHost, span_);
  for (size_t device = 0; device < deviceCopies_.size(); ++device) replaceBuffers(device, {}, {});
}

void Storage::noteState() {
  isResident_ = copies_.isAnyOnDevice();
  if (!isResident_) scans.clear();
  const bool isActive = isResident_ || (pinner_ && !isPermanent_);
  if (!isActive) setLoose(false);
  if (std::exchange(isActive_, isActive) == isActive) return;
  if (isActive) pool_.active[span_.end] = this;
  if (!isActive) pool_.active.erase(span_.end);
}

void Storage::allowReads() {
  if (std::exchange(isLooseToReads_, false)) pool_.looseToReads.erase(span_.end);
}

void Storage::setLoose(bool isLoose) {
  if (!isLoose) allowReads();
  if (isLoose && !std::exchange(isLooseToReads_, true)) pool_.looseToReads[span_.end] = this;
  if (std::exchange(isLoose_, isLoose) == isLoose) return;
  if (isLoose) pool_.loose[span_.end] = this;
  if (!isLoose) pool_.loose.erase(span_.end);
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
  if (!pinner_ && pool_.graph.machine.traits[device].wantsPinning && pinnable_.size() >= kLeastPinnedBytes &&
      (!pool_.isWatched || pool_.protection.allows(pinnable_, Protection::Open))) {
    // Only pages that can be written can be pinned.
    pool_.raise(pinnable_, Protection::Open);
    setLoose(true);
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
  std::vector<Interval> pieces = piecesOf(bytes, device);
  if (!pool_.isWatched && bytes.size() > kMostFilledBytes) pool_.raise(pagesAround(bytes), Protection::Open);
  const bool isClosed = !pool_.protection.below(bytes, Protection::Open).empty();
  if (isClosed) pieces.clear();
  for (Index begin = bytes.begin; isClosed && begin < bytes.end; begin += kClosedPieceBytes)
    pieces.push_back(bytes.intersect({begin, begin + kClosedPieceBytes}));
  for (const Interval piece : pieces)
    pool_.graph.download(device, label->name, {on(device, piece.begin), piece, meter(), isClosed}, pinning_);
  copies_.change(bytes, ~Memories{0}, kHost);
  pool_.moved.fetched += bytes.size();
}

void Storage::upload(size_t device, Interval bytes) {
  TaskGraph& graph = pool_.graph;
  const bool isSnapshot = bytes.size() <= kMostCopiedBytes && !graph.isArriving(bytes);
  for (const Interval piece : isSnapshot ? std::vector{bytes} : piecesOf(bytes, device)) {
    const std::vector<Interval> closed = pool_.protection.below(piece, Protection::Readable);
    for (const Interval part : subtract(piece, closed))
      graph.upload(device, label->name, {part, on(device, part.begin), isSnapshot}, pinning_);
    for (const Interval part : closed)
      graph.upload(device, label->name, {part, on(device, part.begin), false, true});
  }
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
    pool_.graph.upload(device, label->name,
                       {addressesOf(snapshot.data(), bytes.size()), on(device, bytes.begin), true});
    traffic->toDevices += bytes.size();
  }
  copies_.change(bytes, 0, kHost | devices);
  version = ++pool_.versions;
  noteState();
  setLoose(true);
  return snapshot;
}

void Storage::mergeHome(Interval bytes, const char* before) {
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & kHost) != 0) continue;
    const size_t device = firstDeviceOf(holders);
    std::vector<char> after(stretch.size());
    const Interval target = addressesOf(after.data(), stretch.size());
    pool_.graph.wait(
        {pool_.graph.download(device, label->name, {on(device, stretch.begin), target, meter()})});
    traffic->fromDevices += stretch.size();
    takeChanges(before + (stretch.begin - bytes.begin), after.data(), stretch);
  }
  markWritten(kHost, bytes);
}

void Storage::bringTo(size_t device, Interval bytes) {
  if (isIn(memoryOf(device), bytes)) return;
  version = ++pool_.versions;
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
      upload(device, stretch);
    }
    copies_.change(stretch, ~Memories{0}, memoryOf(device));
    if (!isResident_) noteState();
    setLoose(true);
  }
}

bool Storage::repaysListing(Memories memory, Interval bytes, Index listed) {
  constexpr size_t kMostKept = 64;
  if (listed == bytes.size()) return false;
  if (listings_.size() > kMostKept) listings_.clear();
  const auto known = std::ranges::find_if(
      listings_, [&](const Listing& each) { return each.memory == memory && each.bytes == bytes; });
  Listing& listing = known != listings_.end() ? *known : listings_.emplace_back(Listing{memory, bytes});
  listing.sent += listed;
  return 11 * listing.sent < 10 * bytes.size();
}

void Storage::markWritten(Memories memory, Interval bytes) {
  std::erase_if(listings_, [&](const Listing& each) { return each.bytes.overlaps(bytes); });
  if (memory != kHost) pool_.protection.trip(bytes);
  scans.clear();
  version = ++pool_.versions;
  if (memory == kHost && !isResident_) return;
  if (memory == kHost && !copies_.areOnlyIn(kHost, bytes))
    for (const auto& [stretch, holders] : copies_.of(bytes))
      pool_.moved.outdated += holders != kHost ? stretch.size() : 0;
  copies_.change(bytes, 0, memory);
  if (memory == kHost || !isResident_) noteState();
  if (memory != kHost && isResident_) setLoose(true);
}

std::vector<Storage::Parcel> Storage::parcelsOf(const Pattern& pattern) const {
  std::vector<Parcel> parcels;
  Index offset = 0;
  for (const auto& [bytes, holders] : copies_.of(hullOf(pattern)))
    if (Pattern part = clip(pattern, bytes); !part.empty()) {
      const Index start = std::exchange(offset, offset + bytesOf(part));
      parcels.push_back({std::move(part), holders, start});
    }
  return parcels;
}

std::optional<std::map<size_t, DeviceHeap::Scratch>> Storage::roomsFor(std::span<const Parcel> parcels) {
  std::map<size_t, DeviceHeap::Scratch> rooms;
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    Index bytes = 0;
    for (const Parcel& parcel : parcels)
      if ((parcel.holders & memoryOf(device)) != 0 && !isContiguous(parcel.pattern))
        bytes = std::max(bytes, bytesOf(parcel.pattern));
    if (bytes == 0) continue;
    rooms[device] = pool_.heaps[device].borrow(bytes);
    if (!rooms[device]) return std::nullopt;
  }
  return rooms;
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

bool Storage::gather(const Pattern& pattern, char* packed) {
  const std::vector<Parcel> parcels = parcelsOf(pattern);
  const auto rooms = roomsFor(parcels);
  if (!rooms) return false;
  for (const auto& [part, holders, offset] : parcels) {
    if ((holders & kHost) != 0) {
      xmp::pack(part, packed + offset);
      continue;
    }
    const size_t device = firstDeviceOf(holders);
    const DeviceAddress source =
        isContiguous(part) ? on(device, part.front().begin) : rooms->at(device).address();
    if (!isContiguous(part)) pack(device, part, source);
    pool_.graph.download(device, label->name, {source, addressesOf(packed + offset, bytesOf(part)), meter()});
    traffic->fromDevices += bytesOf(part);
  }
  return true;
}

bool Storage::scatter(const Pattern& pattern, const char* packed) {
  const std::vector<Parcel> parcels = parcelsOf(pattern);
  const auto rooms = roomsFor(parcels);
  if (!rooms) return false;
  scans.clear();
  version = ++pool_.versions;
  for (const auto& [part, holders, offset] : parcels) {
    if ((holders & kHost) != 0) xmp::unpack(part, packed + offset);
    for (size_t device = 0; device < deviceCopies_.size(); ++device) {
      if ((holders & memoryOf(device)) == 0) continue;
      const DeviceAddress target =
          isContiguous(part) ? on(device, part.front().begin) : rooms->at(device).address();
      pool_.graph.upload(device, label->name, {addressesOf(packed + offset, bytesOf(part)), target, true});
      if (!isContiguous(part)) copyPacked(device, part, target, false);
      traffic->toDevices += bytesOf(part);
    }
  }
  return true;
}

}  // namespace xmp
