// The half of Storage that gives it room on devices.
#include "memory/storage.h"

namespace xmp {
namespace {

/// Every element is as well aligned on a device as it is on the host.
constexpr Index kAlignment = 256;
/// A storage up to this size is not worth holding in part.
constexpr Index kMostWholeBytes = 1 << 18;
constexpr int kHoldsToReview = 16;

}  // namespace

DeviceAddress Storage::on(size_t device, Index address) const {
  const DeviceCopy& copy = deviceCopies_[device];
  return {copy.buffers.front().handle, (copy.span.begin % kAlignment) + address - copy.span.begin};
}

void Storage::touch(size_t device) {
  std::list<Storage*>& byAge = pool_.byAge[device];
  byAge.splice(byAge.end(), byAge, deviceCopies_[device].age);
}

void Storage::replaceBuffers(size_t device, std::vector<Buffer> buffers, Interval span) {
  DeviceCopy& copy = deviceCopies_[device];
  std::list<Storage*>& byAge = pool_.byAge[device];
  if (!copy.buffers.empty()) byAge.erase(copy.age);
  if (!buffers.empty()) copy.age = byAge.insert(byAge.end(), this);
  for (const Buffer& old : std::exchange(copy.buffers, std::move(buffers))) pool_.heaps[device].free(old);
  copy.span = span;
}

void Storage::drop(size_t device, Interval bytes) {
  for (const auto& [stretch, holders] : copies_.of(bytes)) {
    if ((holders & (kHost | kDevices)) != memoryOf(device)) continue;
    download(device, stretch);
    traffic->fromDevices += stretch.size();
  }
  copies_.change(bytes, ~memoryOf(device), 0);
  noteState();
}

void Storage::evict(size_t device) {
  drop(device, spanOn(device));
  replaceBuffers(device, {}, {});
}

bool Storage::reallocate(size_t device, Interval span) {
  const Index padding = span.begin % kAlignment;
  const Buffer made = pool_.heaps[device].allocate(padding + span.size());
  if (made.handle == 0) return false;
  for (const Interval outside : subtract(spanOn(device), {span})) drop(device, outside);
  for (const auto& [bytes, holders] : copies_.of(spanOn(device).intersect(span)))
    if ((holders & memoryOf(device)) != 0)
      pool_.graph.move(device, on(device, bytes.begin), {made.handle, padding + bytes.begin - span.begin},
                       bytes.size());
  replaceBuffers(device, {made}, span);
  return true;
}

bool Storage::grow(size_t device, Interval bytes) {
  DeviceCopy& copy = deviceCopies_[device];
  if (copy.buffers.size() > 1) evict(device);
  const Interval hull = copy.span.hull(bytes);
  Interval ample = hull;
  if (span_.size() <= kMostWholeBytes) {
    ample = span_;
  } else if (!copy.span.empty()) {
    // Shares drift, and some programs work their way along an array. So a copy gets more slack each time it
    // grows.
    const Index slack = hull.size() >> std::max(5 - copy.growths++, 1);
    ample = hull.widen(slack, slack).intersect(span_);
  } else if (8 * copy.wanted.hull(bytes).size() <= 9 * bytes.size()) {
    // Growing by a halo again would take room for two copies, and so evict another array again.
    ample = copy.wanted.hull(bytes);
  } else {
    copy.wanted = {};
  }
  return reallocate(device, ample) || (ample != hull && reallocate(device, hull));
}

bool Storage::hold(size_t device, Interval bytes, bool isProvisional) {
  DeviceCopy& copy = deviceCopies_[device];
  if (!copy.span.contains(bytes)) {
    if (!grow(device, bytes)) return false;
    if (isProvisional && span_.size() > kMostWholeBytes && !pool_.graph.machine.traits[device].isSparse)
      copy.holdsToReview = kHoldsToReview;
  }
  touch(device);
  if (!isProvisional) copy.wanted = copy.wanted.hull(bytes);
  if (isProvisional || copy.holdsToReview == 0) return true;
  if (--copy.holdsToReview > 0) return true;
  const Interval ample =
      copy.wanted.widen(copy.wanted.size() / 32, copy.wanted.size() / 32).intersect(copy.span);
  if (4 * ample.size() < 3 * copy.span.size()) reallocate(device, ample);
  return true;
}

bool Storage::holdWindows(size_t device, Index bytes, size_t buffers) {
  DeviceCopy& copy = deviceCopies_[device];
  copy.holdsToReview = 0;
  bytes += kAlignment;
  if (copy.buffers.size() == buffers && copy.buffers.front().bytes >= bytes) {
    touch(device);
    return true;
  }
  evict(device);
  std::vector<Buffer> made;
  for (Buffer next; made.size() < buffers && (next = pool_.heaps[device].allocate(bytes)).handle != 0;)
    made.push_back(next);
  replaceBuffers(device, std::move(made), {});
  if (copy.buffers.size() < buffers) evict(device);
  return !copy.buffers.empty();
}

void Storage::slide(size_t device, Interval bytes) {
  DeviceCopy& copy = deviceCopies_[device];
  if (copy.span.contains(bytes)) return;
  drop(device, copy.span);
  std::ranges::rotate(copy.buffers, copy.buffers.begin() + 1);
  copy.span = bytes;
}

void Storage::absorb(std::span<Storage* const> parts) {
  for (size_t device = 0; device < deviceCopies_.size(); ++device) {
    Interval held;
    for (const Storage* part : parts) held = held.hull(part->spanOn(device));
    if (held.empty() || hold(device, held, false)) continue;
    for (Storage* part : parts) part->evict(device);
  }
  for (Storage* part : parts) {
    for (const auto& [bytes, holders] : part->copies_.of(part->span_)) {
      for (size_t device = 0; device < deviceCopies_.size(); ++device)
        if ((holders & memoryOf(device)) != 0)
          pool_.graph.move(device, part->on(device, bytes.begin), on(device, bytes.begin), bytes.size());
      copies_.change(bytes, 0, holders);
    }
    writer = part->writer;
    label = part->label;
    // The two may end at the same address.
    part->markWritten(kHost, part->span_);
    part->unpin();
  }
  noteState();
  setLoose(isResident_);
}

}  // namespace xmp
