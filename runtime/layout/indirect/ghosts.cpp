#include "layout/indirect/ghosts.h"

#include <functional>

namespace xmp {

bool GhostTable::place(Index key, Index slot) {
  Index at = 2 * xmp_rt_bucket(key, shift());
  while (pairs_[at + 1] >= 0) at += 2;
  if (at + 2 == std::ssize(pairs_)) return false;
  pairs_[at] = key;
  pairs_[at + 1] = slot;
  return true;
}

void GhostTable::rebuild(int bits) {
  // A search runs on past the last bucket instead of wrapping around.
  const Index spare = 2L * bits;
  bits_ = bits;
  pairs_.assign(2 * ((Index{1} << bits) + spare), -1);
  if (!std::ranges::all_of(entries_, [&](const auto& each) { return place(each.first, each.second); }))
    rebuild(bits + 1);
}

void GhostTable::add(Index key, Index slot) {
  entries_.emplace_back(key, slot);
  if (2 * entries_.size() > size_t{1} << bits_ || !place(key, slot)) rebuild(bits_ + 1);
}

GhostRequests requestsFor(const GhostTable& ghosts, const RecordMap& records, Index span) {
  GhostRequests requests;
  for (const auto& [key, slot] : ghosts.entries())
    for (Index further = 0; further < span; ++further) {
      const int owner = records.ownerOf(key + further);
      requests.keys[owner].push_back(key + further);
      requests.slots[owner].push_back(slot + further);
    }
  return requests;
}

std::vector<Index> slotsOf(std::span<const Index> keys, const RecordMap& records) {
  std::vector<Index> slots;
  slots.reserve(keys.size());
  for (const Index key : keys) slots.push_back(records.ownSlot(records.subscriptsOf(key).data()));
  return slots;
}

std::vector<int> unite(ListsByPeer& lists) {
  std::vector<int> all;
  for (const auto& [peer, slots] : lists) all.insert(all.end(), slots.begin(), slots.end());
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  for (auto& [peer, slots] : lists)
    for (Index& slot : slots) slot = std::ranges::lower_bound(all, slot) - all.begin();
  return all;
}

std::vector<Interval> coarsened(std::vector<Interval> intervals, size_t most) {
  std::erase_if(intervals, std::mem_fn(&Interval::empty));
  coalesce(intervals, 0);
  if (intervals.size() <= most) return intervals;
  std::vector<Index> gaps;
  for (size_t at = 1; at < intervals.size(); ++at)
    gaps.push_back(intervals[at].begin - intervals[at - 1].end);
  const auto widestClosed = gaps.end() - static_cast<Index>(most);
  std::ranges::nth_element(gaps, widestClosed);
  coalesce(intervals, *widestClosed);
  return intervals;
}

}  // namespace xmp
