#include "layout/indirect/reach.h"

#include "layout/indirect/ghosts.h"

namespace xmp {
namespace {

constexpr Index kMostStretches = 1024;
constexpr size_t kMostIntervalsOfStretch = 16;

}  // namespace

void SlotReach::add(const NotedUses& uses, Index span) {
  // A well numbered mesh's uses mostly lie close together, and the gaps between them are then not worth
  // noting.
  constexpr Index kCloseGranules = 16;
  if (uses.slots.empty()) return;
  int low = uses.slots.front();
  int high = low;
  for (const int slot : uses.slots) {
    low = std::min(low, slot);
    high = std::max(high, slot);
  }
  if (low >= 0 && high < stored_ && (high - low) >> granuleBits_ < kCloseGranules &&
      uses.lastIteration() < openEnd_)
    return widen({low, high + span});
  uses.forEachUse([&](Index iteration, Index slot) {
    if (iteration >= openEnd_) moveTo(iteration);
    widen({slot, slot + span});
  });
}

void SlotReach::close() {
  std::vector<Interval> used;
  for (Bounds& granule : open_)
    if (granule.high != 0) {
      used.push_back({granule.low, granule.high});
      granule = {};
    }
  stretches_.push_back(coarsened(std::move(used), kMostIntervalsOfStretch));
}

void SlotReach::moveTo(Index iteration) {
  close();
  for (; iteration >> stretchBits_ >= kMostStretches; ++stretchBits_) {
    std::vector<std::vector<Interval>> pairs(ceilDiv(std::ssize(stretches_), 2));
    for (size_t at = 0; at < stretches_.size(); ++at)
      pairs[at / 2].insert(pairs[at / 2].end(), stretches_[at].begin(), stretches_[at].end());
    for (std::vector<Interval>& pair : pairs) pair = coarsened(std::move(pair), kMostIntervalsOfStretch);
    stretches_ = std::move(pairs);
  }
  // Stretches that have been joined may hold this iteration too. They stay open.
  const Index next = iteration >> stretchBits_;
  if (next < std::ssize(stretches_))
    for (const Interval each : stretches_.back()) widen(each);
  stretches_.resize(next);
  openEnd_ = (next + 1) << stretchBits_;
}

std::vector<Interval> SlotReach::of(Interval iterations) const {
  std::vector<Interval> slots;
  const Index end = std::min(((iterations.end - 1) >> stretchBits_) + 1, std::ssize(stretches_));
  for (Index at = iterations.begin >> stretchBits_; at < end && !iterations.empty(); ++at)
    slots.insert(slots.end(), stretches_[at].begin(), stretches_[at].end());
  return slots;
}

std::vector<Interval> SlotReach::withGhosts() const {
  std::vector<Interval> iterations;
  for (Index at = 0; at < std::ssize(stretches_); ++at)
    if (!stretches_[at].empty() && stretches_[at].back().end > stored_)
      iterations.push_back({at << stretchBits_, (at + 1) << stretchBits_});
  return iterations;
}

}  // namespace xmp
