#include "memory/storage.h"

#include <unistd.h>

#include <utility>

namespace xmp {
namespace {

/// An upload up to this size takes a copy of its bytes, so that nobody need wait for it.
constexpr Index kMostCopiedBytes = 1 << 17;
constexpr Index kLeastPinnedBytes = 1 << 20;

size_t firstDeviceOf(Memories holders) { return std::countr_zero(holders & kDevices) - 1; }

}  // namespace

Storage::Storage(Interval span, std::deque<Accelerator>& devices)
    : span_(span), devices_(devices), deviceCopies_(devices.size()), copies_(span) {}

Storage::~Storage() {
  unpin();
  for (size_t device = 0; device < deviceCopies_.size(); ++device)
    if (deviceCopies_[device] != 0) devices_[device].free(deviceCopies_[device], padding() + span_.size());
}

/// Keeps every element as well aligned on a device as it is on the host.
Index Storage::padding() const { return span_.begin % 256; }

DeviceAddress Storage::on(size_t device, Index address) const {
  return {deviceCopies_[device], padding() + address - span_.begin};
}

bool Storage::allocate(Memories devices) {
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    if ((devices & memoryOf(device)) == 0 || deviceCopies_[device] != 0) continue;
    deviceCopies_[device] = devices_[device].allocate(padding() + span_.size());
    if (deviceCopies_[device] == 0) return false;
  }
  return true;
}

bool Storage::absorb(Storage& part) {
  for (const auto& [bytes, holders] : part.copies_.of(part.span_)) {
    if (!allocate(holders)) return false;
    for (size_t device = 0; device < deviceCopies_.size(); ++device)
      if ((holders & memoryOf(device)) != 0)
        devices_[device].move(part.on(device, bytes.begin), on(device, bytes.begin), bytes.size());
    copies_.change(bytes, 0, holders);
  }
  isResident_ |= part.isResident_;
  writer = part.writer;
  return true;
}

Accelerator::Meter* Storage::meter() const { return writer != nullptr ? &writer->downloadSeconds : nullptr; }

void Storage::allowPinning(Interval bytes) {
  const Index page = getpagesize();
  if (!isPinned() && !wasUnpinned_) pinnable_ = {ceilDiv(bytes.begin, page) * page, bytes.end / page * page};
}

void Storage::unpin() {
  // Pinning costs more than a transfer, so memory that had to be unpinned once stays so.
  wasUnpinned_ |= isPinned();
  if (isPinned()) std::exchange(pinner_, nullptr)->unpin(pinnable_).wait();
  pinnable_ = {};
}

std::vector<Interval> Storage::piecesOf(Interval bytes, Accelerator& device) {
  if (!isPinned() && device.device().id.kind == DeviceKind::Cuda && pinnable_.size() >= kLeastPinnedBytes) {
    pinner_ = &device;
    device.pin(pinnable_);
  }
  if (!isPinned() || !bytes.overlaps(pinnable_)) return {bytes};
  std::vector<Interval> pieces = subtract(bytes, {pinnable_});
  pieces.push_back(bytes.intersect(pinnable_));
  return pieces;
}

Events Storage::downloadsTo(Interval bytes) {
  std::erase_if(downloads_, [](const auto& download) { return download.second.isDone(); });
  Events events;
  for (const auto& [target, event] : downloads_)
    if (target.overlaps(bytes)) events.push_back(event);
  return events;
}

void Storage::download(const Copies::Stretch& stretch) {
  const size_t device = firstDeviceOf(stretch.holders);
  for (const Interval piece : piecesOf(stretch.bytes, devices_[device]))
    downloads_.emplace_back(piece,
                            devices_[device].download(label->name, on(device, piece.begin), piece, meter()));
  copies_.change(stretch.bytes, ~Memories{0}, kHost);
}

bool Storage::isIn(Memories memory, Interval bytes) {
  return (memory != kHost || downloadsTo(bytes).empty()) &&
         std::ranges::all_of(copies_.of(bytes),
                             [&](const Copies::Stretch& each) { return (each.holders & memory) != 0; });
}

void Storage::bringHome(Interval bytes, Events& transfers) {
  if (isResident_)
    for (const Copies::Stretch& stretch : copies_.of(bytes)) {
      if ((stretch.holders & kHost) != 0) continue;
      download(stretch);
      traffic->fromDevices += stretch.bytes.size();
    }
  std::ranges::copy(downloadsTo(bytes), std::back_inserter(transfers));
}

std::vector<char> Storage::snapshotTo(Memories devices, Interval bytes) {
  std::vector<char> snapshot(pointerTo(bytes.begin), pointerTo(bytes.end));
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    if ((devices & memoryOf(device)) == 0) continue;
    devices_[device].upload(label->name, snapshot, on(device, bytes.begin));
    traffic->toDevices += bytes.size();
  }
  copies_.change(bytes, 0, kHost | devices);
  isResident_ = true;
  return snapshot;
}

void Storage::mergeHome(Interval bytes, const char* before) {
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & kHost) != 0) continue;
    const size_t device = firstDeviceOf(holders);
    std::vector<char> after(stretch.size());
    devices_[device]
        .download(label->name, on(device, stretch.begin), addressesOf(after.data(), stretch.size()), meter())
        .wait();
    traffic->fromDevices += stretch.size();
    takeChanges(before + (stretch.begin - bytes.begin), after.data(), stretch);
  }
  markWritten(kHost, bytes);
}

void Storage::bringTo(size_t device, Interval bytes, Events& transfers) {
  Accelerator& target = devices_[device];
  for (const Copies::Stretch& stretch : copies_.of(bytes)) {
    if ((stretch.holders & memoryOf(device)) != 0) continue;
    const bool isOnHost = (stretch.holders & kHost) != 0;
    if (!isOnHost) download(stretch);
    (isOnHost ? traffic->toDevices : traffic->betweenDevices) += stretch.bytes.size();
    const auto [begin, end] = stretch.bytes;
    const Events after = downloadsTo(stretch.bytes);
    if (after.empty() && stretch.bytes.size() <= kMostCopiedBytes) {
      target.upload(label->name, std::vector(pointerTo(begin), pointerTo(end)), on(device, begin));
    } else {
      for (const Interval piece : piecesOf(stretch.bytes, target))
        transfers.push_back(target.upload(label->name, piece, on(device, piece.begin), after));
    }
    copies_.change(stretch.bytes, ~Memories{0}, memoryOf(device));
    isResident_ = true;
  }
}

void Storage::markWritten(Memories memory, Interval bytes) {
  scans.clear();
  if (memory == kHost && !isResident_) return;
  copies_.change(bytes, 0, memory);
  isResident_ = copies_.isAnyOnDevice();
}

std::vector<Pattern> Storage::byDevice(const Pattern& pattern, Memories (*choose)(Memories holders)) const {
  std::vector<Pattern> parts(deviceCopies_.size());
  for (const auto& [bytes, holders] : copies_.of(hullOf(pattern)))
    for (size_t device = 0; device < parts.size(); ++device)
      if ((choose(holders) & memoryOf(device)) != 0)
        std::ranges::copy(clip(pattern, bytes), std::back_inserter(parts[device]));
  return parts;
}

bool Storage::canPack(const Pattern& pattern) {
  for (size_t device = 0; device < deviceCopies_.size(); ++device)
    if (deviceCopies_[device] != 0 && !devices_[device].reserve(bytesOf(pattern))) return false;
  return true;
}

void Storage::gather(const Pattern& pattern, Events& transfers) {
  const std::vector<Pattern> parts = byDevice(pattern, [](Memories holders) {
    return (holders & kHost) != 0 ? 0 : memoryOf(firstDeviceOf(holders));
  });
  for (size_t device = 0; device < parts.size(); ++device) {
    if (parts[device].empty()) continue;
    transfers.push_back(devices_[device].pack(label->name, parts[device], on(device, 0), meter()));
    traffic->fromDevices += bytesOf(parts[device]);
  }
}

void Storage::scatter(const Pattern& pattern) {
  scans.clear();
  const std::vector<Pattern> parts = byDevice(pattern, [](Memories holders) { return holders; });
  for (size_t device = 0; device < parts.size(); ++device) {
    if (parts[device].empty()) continue;
    devices_[device].unpack(label->name, parts[device], on(device, 0));
    traffic->toDevices += bytesOf(parts[device]);
  }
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
