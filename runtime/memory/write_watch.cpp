#include "memory/write_watch.h"

#include <cstring>

namespace xmp {

WriteWatch::WriteWatch(Residency& residency, std::span<const Interval> ranges) : residency_(residency) {
  for (const Interval range : ranges) residency.acquire(range, XMP_RT_READ);
  for (const Interval range : ranges)
    for (const Interval bytes : protect(range)) {
      compared_.push_back(bytes);
      copy_.insert(copy_.end(), pointerTo(bytes.begin), pointerTo(bytes.end));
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

bool WriteWatch::hasChanged() const {
  if (isTripped()) return true;
  const char* before = copy_.data();
  return std::ranges::any_of(compared_, [&](Interval bytes) {
    residency_.acquire(bytes, XMP_RT_READ);
    return std::memcmp(std::exchange(before, before + bytes.size()), pointerTo(bytes.begin), bytes.size()) !=
           0;
  });
}

}  // namespace xmp
