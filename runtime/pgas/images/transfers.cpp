// Puts, gets and atomics.
#include <cstring>

#include "base/messages.h"
#include "pgas/gmove.h"
#include "pgas/images/images.h"

namespace xmp {
namespace {

bool isOwn(xmp_rt_image image) { return image.coarray == 0 || image.rank == world::rank(); }

/// How far from this node's copy it sees another's, if it can load and store that.
std::optional<Index> distanceTo(xmp_rt_image image) {
  if (image.coarray == 0) return 0;
  const Coarray& coarray = *coarrayOf(image);
  if (!coarray.copies.empty() && coarray.copies[image.rank] != nullptr)
    return addressesOf(coarray.copies[image.rank], 0).begin - coarray.bytes.begin;
  return image.rank == world::rank() ? std::optional(0) : std::nullopt;
}

/// Checks some consecutive bytes, and makes them ready. Returns where this node sees them, or null.
char* reach(Coherence& memory, const xmp_rt_site& site, xmp_rt_image image, Interval bytes, xmp_rt_use use) {
  if (image.coarray != 0) coarrayOf(image)->offsetOf(site, bytes);
  if (isOwn(image)) memory.acquire(bytes, use);
  const std::optional<Index> distance = distanceTo(image);
  return distance ? pointerTo(bytes.begin + *distance) : nullptr;
}

/// Its size in bytes, and whether they are consecutive.
std::pair<Index, bool> measure(const xmp_rt_lattice& lattice, Index bytes) {
  bool isContiguous = true;
  for (int axis = lattice.rank; axis-- > 0; bytes *= lattice.axes[axis].count)
    isContiguous &= lattice.axes[axis].count == 1 || lattice.axes[axis].pitch == bytes;
  return {bytes, isContiguous};
}

/// One side of a copy that has gaps.
class Lattice {
 public:
  Lattice(Coherence& memory, const xmp_rt_site& site, const xmp_rt_lattice& given, Index elementBytes)
      : memory_(memory), site_(site), image_(given.image), distance_(distanceTo(image_)) {
    std::vector<Level> levels;
    Index lowest = given.address;
    for (const auto [count, pitch] : std::span(given.axes, given.rank)) {
      if (pitch < 0) reversed_ |= 1U << levels.size();
      if (pitch < 0) lowest += (count - 1) * pitch;
      levels.push_back({count, std::abs(pitch)});
      shape_.push_back(count);
    }
    pattern_ = patternOf(levels, elementBytes, lowest);
    if (image_.coarray != 0) coarrayOf(image_)->offsetOf(site, hullOf(pattern_));
    if (isOwn(image_)) memory_.shadows.finish(hullOf(pattern_));
    for (Strided& block : pattern_) block.begin += distance_ ? *distance_ : -coarrayOf(image_)->bytes.begin;
  }

  void read(std::span<char> packed) const {
    isOwn(image_) ? memory_.residency.read(pattern_, packed.data())
    : distance_   ? pack(pattern_, packed.data())
                  : coarrayOf(image_)->windowFor(site_).get(image_.rank, pattern_, packed.data());
    reverseAxes(packed, shape_, reversed_);
  }

  void write(std::span<char> packed) const {
    reverseAxes(packed, shape_, reversed_);
    if (isOwn(image_)) return memory_.residency.write(pattern_, packed.data());
    distance_ ? unpack(pattern_, packed.data())
              : coarrayOf(image_)->windowFor(site_).put(image_.rank, pattern_, packed.data());
  }

 private:
  Coherence& memory_;
  const xmp_rt_site& site_;
  xmp_rt_image image_;
  std::optional<Index> distance_;
  Pattern pattern_;  ///< Addresses, or else places in the window.
  std::vector<Index> shape_;
  unsigned reversed_ = 0;
};

}  // namespace

std::span<char> Images::roomFor(Index bytes) {
  room_.resize(std::max<size_t>(room_.size(), (bytes / sizeof room_[0]) + 1));
  return {reinterpret_cast<char*>(room_.data()), static_cast<size_t>(bytes)};
}

void Images::copyStretch(const xmp_rt_site& site, xmp_rt_image to, Index target, xmp_rt_image from,
                         Index source, Index bytes) {
  const auto placeIn = [&](xmp_rt_image image, Index address) {
    return std::array{Strided{address - coarrayOf(image)->bytes.begin, bytes}};
  };
  char* values = reach(memory_, site, from, {source, source + bytes}, XMP_RT_READ);
  char* const place = reach(memory_, site, to, {target, target + bytes}, XMP_RT_OVERWRITE);
  if (values != nullptr && place != nullptr) return void(std::memmove(place, values, bytes));
  if (values == nullptr) {
    values = place != nullptr ? place : roomFor(bytes).data();
    coarrayOf(from)->windowFor(site).get(from.rank, placeIn(from, source), values);
  }
  if (place == nullptr) coarrayOf(to)->windowFor(site).put(to.rank, placeIn(to, target), values);
}

Index Images::exchangeAtomically(const xmp_rt_site& site, xmp_rt_image image, Interval bytes,
                                 std::optional<Index> value) {
  Coarray& coarray = *coarrayOf(image);
  const Index offset = coarray.offsetOf(site, bytes);
  if (bytes.size() > Index{sizeof(Index)}) fail(&site, "an atomic variable may have at most 64 bits");
  memory_.acquire(bytes, XMP_RT_WRITE);
  Index old = 0;
  if (coarray.window) {
    Signals::poll();
    return coarray.windowFor(site).exchange(image.rank, {offset, offset + bytes.size()}, value);
  }
  std::memcpy(&old, pointerTo(bytes.begin), bytes.size());
  if (value) std::memcpy(pointerTo(bytes.begin), &*value, bytes.size());
  return old;
}

void Images::copy(const xmp_rt_site& site, const xmp_rt_lattice* to, const xmp_rt_lattice* from,
                  Index elementBytes) {
  const auto [bytes, isTargetWhole] = measure(*to, elementBytes);
  const auto [given, isSourceWhole] = measure(*from, elementBytes);
  if (bytes != given) requireConforming(site, bytes / elementBytes, given / elementBytes);
  if (bytes == 0) return;
  if (isTargetWhole && isSourceWhole)
    return copyStretch(site, to->image, to->address, from->image, from->address, bytes);
  Lattice(memory_, site, *from, elementBytes).read(roomFor(bytes));
  Lattice(memory_, site, *to, elementBytes).write(roomFor(bytes));
}

}  // namespace xmp
