#include "plan/ghost_phases.h"

#include <cmath>

namespace xmp {

std::array<std::vector<Interval>, 3> phasesAround(std::span<const Interval> shares,
                                                  const std::vector<Interval>& awaiting) {
  // Where each share's clear iterations lie, as fractions of it.
  double from = 0;
  double to = 1;
  std::vector<Interval> clear;
  for (const Interval share : shares) {
    const std::vector<Interval> free = subtract(share, awaiting);
    const Interval longest = clear.emplace_back(free.empty() ? Interval{share.end, share.end}
                                                             : std::ranges::max(free, {}, &Interval::size));
    if (share.empty()) continue;
    from =
        std::max(from, static_cast<double>(longest.begin - share.begin) / static_cast<double>(share.size()));
    to = std::min(to, static_cast<double>(longest.end - share.begin) / static_cast<double>(share.size()));
  }
  std::array<std::vector<Interval>, 3> phases;
  for (size_t worker = 0; worker < shares.size(); ++worker) {
    const Interval share = shares[worker];
    const auto at = [&](double fraction) {
      return share.begin + std::lround(fraction * static_cast<double>(share.size()));
    };
    Interval first = Interval{at(from), at(to)}.intersect(clear[worker]);
    if (first.empty()) first = {share.end, share.end};
    phases[0].push_back(first);
    phases[1].push_back({share.begin, first.begin});
    phases[2].push_back({first.end, share.end});
  }
  return phases;
}

}  // namespace xmp
