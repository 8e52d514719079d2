#include "memory/write_watch.h"

#include <sys/mman.h>

#include <cstring>

#include "memory/blocks/blocks.h"

extern "C" [[gnu::weak]] void* firstPoisonedIn(void* begin,
                                               size_t bytes) __asm__("__asan_region_is_poisoned");

namespace xmp {
namespace {

/// No block is known under AddressSanitizer, so a range may take in the gaps between several.
bool isPoisoned(Interval bytes) {
  return firstPoisonedIn != nullptr && firstPoisonedIn(pointerTo(bytes.begin), bytes.size()) != nullptr;
}

}  // namespace

WriteWatch::WriteWatch(Residency& residency, std::span<const Interval> ranges) : residency_(residency) {
  for (const Interval range : ranges) residency.acquire(range, XMP_RT_READ);
  for (const Interval range : ranges)
    for (const Interval bytes : protect(range)) {
      using enum Compared::Kind;
      compared_.push_back({bytes, blocks::allocatedAround(bytes.begin).contains(bytes) ? Block
                                  : residency.lifetimes.isOnStack(bytes) || blocks::isWritableStatic(bytes)
                                      ? Lasting
                                      : Mapped});
      wire_.hasTripped |= isPoisoned(bytes);
      if (!wire_.hasTripped) copy_.insert(copy_.end(), pointerTo(bytes.begin), pointerTo(bytes.end));
    }
  residency.protection.addTripwire(wire_);
}

std::vector<Interval> WriteWatch::protect(Interval range) {
  // Comparing less is quicker than the fault that protecting it could cost.
  constexpr Index kLeastProtectedBytes = 4 * kPageBytes;
  Protection& protection = residency_.protection;
  if (!protection.isOn || range.size() < kLeastProtectedBytes) return {range};
  const Home home = homeOf(range, false, residency_.lifetimes);
  if (home.kind == Home::Kind::Constant) return {};
  std::vector<Interval> guarded;
  for (const Interval pages : residency_.withoutPagesInUse(home.pages.intersect(pagesWithin(range))))
    std::ranges::copy(subtract(pages, protection.lower(pages, Protection::Readable)),
                      std::back_inserter(guarded));
  wire_.pages.insert(wire_.pages.end(), guarded.begin(), guarded.end());
  return subtract(range, guarded);
}

bool WriteWatch::Compared::exists() const {
  const Interval pages = pagesAround(bytes);
  if (kind == Kind::Mapped) return msync(pointerTo(pages.begin), pages.size(), MS_ASYNC) == 0;
  return kind == Kind::Lasting || blocks::allocatedAround(bytes.begin).contains(bytes);
}

bool WriteWatch::hasChanged() const {
  if (isTripped()) return true;
  const char* before = copy_.data();
  return std::ranges::any_of(compared_, [&](const Compared& each) {
    const Interval bytes = each.bytes;
    if (!each.exists() || isPoisoned(bytes)) return true;
    residency_.acquire(bytes, XMP_RT_READ);
    return std::memcmp(std::exchange(before, before + bytes.size()), pointerTo(bytes.begin), bytes.size()) !=
           0;
  });
}

}  // namespace xmp
