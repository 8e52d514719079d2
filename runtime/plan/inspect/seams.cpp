#include "plan/inspect/seams.h"

#include <ranges>

namespace xmp {

Seams::Seams(Evaluator& evaluator, std::span<const xmp_rt_access> updates, Index iterations,
             Index stretches) {
  // Each share looks at them all.
  constexpr Index kMostForEach = 32;
  const Index length = ceilDiv(iterations, stretches);
  for (Index stretch = 0; stretch * length < iterations; ++stretch) {
    evaluator.run({stretch * length, std::min((stretch + 1) * length, iterations)});
    Footprint own;
    for (const xmp_rt_access& access : updates)
      evaluator.forEachPiece(access, [&](const Piece& piece) { own.push_back({piece.bytes}); });
    for (const Run& run : merged(std::move(own))) updated_.push_back({run.bytes, stretch});
    if (evaluator.isUnbounded || std::ssize(updated_) > kMostForEach * stretches) return;
  }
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
