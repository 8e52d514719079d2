#include "plan/inspect/seams.h"

#include <ranges>

namespace xmp {

namespace {

/// Runs that are at most `gap` apart are joined.
Footprint updatedBy(Evaluator& evaluator, std::span<const xmp_rt_access> updates, Interval iterations,
                    Index atOnce, Index gap) {
  Footprint updated;
  for (Index first = iterations.begin; first < iterations.end; first += atOnce) {
    evaluator.run(iterations.intersect({first, first + atOnce}));
    for (const xmp_rt_access& access : updates)
      evaluator.forEachPiece(access,
                             [&](const Piece& piece) { updated.push_back({piece.bytes.widen(0, gap)}); });
  }
  updated = merged(std::move(updated));
  for (Run& run : updated) run.bytes.end -= gap;
  return updated;
}

}  // namespace

Seams::Seams(Evaluator& evaluator, std::span<const xmp_rt_access> updates, Index iterations,
             Index stretches) {
  // Each share looks at all that are kept.
  constexpr Index kMostForEach = 32;
  constexpr Index kWide = 8;
  const Index length = ceilDiv(iterations, stretches);
  const auto iterationsOf = [&](Index stretch) {
    return Interval{0, length}.shift(stretch * length).intersect({0, iterations});
  };
  std::vector<Footprint> all;
  std::vector<Index> sizes;
  while (std::ssize(all) * length < iterations)
    sizes.push_back(
        bytesIn(all.emplace_back(updatedBy(evaluator, updates, iterationsOf(std::ssize(all)), length, 0))));
  const auto usual = sizes.begin() + (std::ssize(sizes) * (kWide - 1) / kWide);
  std::ranges::nth_element(sizes, usual);
  for (Index stretch = 0; stretch < std::ssize(all); ++stretch) {
    // Where a mesh wraps around, a stretch updates both ends of an array, but nothing between them.
    if (bytesIn(all[stretch]) > kWide * *usual)
      all[stretch] = updatedBy(evaluator, updates, iterationsOf(stretch), 1, *usual);
    for (const Run& run : all[stretch]) updated_.push_back({run.bytes, stretch});
  }
  if (evaluator.isUnbounded || std::ssize(updated_) > kMostForEach * stretches) return;
  std::ranges::sort(updated_, {}, [](const Updated& each) { return each.bytes.begin; });
  iterations_ = iterations;
  length_ = length;
}

std::vector<Interval> Seams::interiorOf(Interval share) const {
  if (length_ == 0) return {};
  const Interval own{ceilDiv(share.begin, length_),
                     share.end == iterations_ ? ceilDiv(iterations_, length_) : share.end / length_};
  if (own.empty()) return {};
  std::vector<bool> isAtSeam(own.size());
  Index othersEnd = 0;
  for (const auto& [bytes, stretch] : updated_) {
    if (!own.contains(stretch)) othersEnd = std::max(othersEnd, bytes.end);
    if (own.contains(stretch) && bytes.begin < othersEnd) isAtSeam[stretch - own.begin] = true;
  }
  Index othersBegin = XMP_RT_FAR;
  for (const auto& [bytes, stretch] : updated_ | std::views::reverse) {
    if (!own.contains(stretch)) othersBegin = bytes.begin;
    if (own.contains(stretch) && bytes.end > othersBegin) isAtSeam[stretch - own.begin] = true;
  }
  std::vector<Interval> interior;
  for (Index stretch = own.begin; stretch < own.end; ++stretch) {
    if (isAtSeam[stretch - own.begin]) continue;
    if (interior.empty() || interior.back().end < stretch * length_)
      interior.push_back({stretch * length_, 0});
    interior.back().end = std::min((stretch + 1) * length_, iterations_);
  }
  return interior;
}

}  // namespace xmp
