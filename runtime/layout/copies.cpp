#include "layout/copies.h"

namespace xmp {

std::vector<Copies::Stretch> Copies::of(Interval bytes) const {
  std::vector<Stretch> stretches;
  bytes = bytes.intersect(span_);
  for (auto next = holdersFrom_.upper_bound(bytes.begin); !bytes.empty();) {
    const Index end = next == holdersFrom_.end() ? bytes.end : std::min(next->first, bytes.end);
    stretches.push_back({{bytes.begin, end}, std::prev(next)->second});
    bytes.begin = end;
    if (!bytes.empty()) ++next;
  }
  return stretches;
}

Interval Copies::stretchAround(Index address) const {
  const auto next = holdersFrom_.upper_bound(address);
  return {std::prev(next)->first, next == holdersFrom_.end() ? span_.end : next->first};
}

void Copies::change(Interval bytes, Memories kept, Memories added) {
  bytes = bytes.intersect(span_);
  if (allOf(bytes, [=](Memories holders) { return ((holders & kept) | added) == holders; })) return;
  for (const Index edge : {bytes.begin, bytes.end})
    if (edge < span_.end) holdersFrom_.emplace(edge, std::prev(holdersFrom_.upper_bound(edge))->second);
  for (auto at = holdersFrom_.find(bytes.begin); at != holdersFrom_.end() && at->first <= bytes.end;) {
    if (at->first < bytes.end) at->second = (at->second & kept) | added;
    const bool repeats = at != holdersFrom_.begin() && std::prev(at)->second == at->second;
    at = repeats ? holdersFrom_.erase(at) : std::next(at);
  }
}

bool Copies::isAnyOnDevice() const {
  return std::ranges::any_of(holdersFrom_ | std::views::values,
                             [](Memories holders) { return (holders & kDevices) != 0; });
}

}  // namespace xmp
