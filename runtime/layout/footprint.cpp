#include "layout/footprint.h"

#include <tuple>

namespace xmp {
namespace {

/// More runs than this cost more in pieces than they save in bytes.
constexpr Index kMostRuns = 32;

template <class Predicate>
bool anyPairMeets(const Footprint& writer, const Footprint& other, Predicate counts) {
  return std::ranges::any_of(writer, [&](const Run& write) {
    return write.written && std::ranges::any_of(other, [&](const Run& run) {
             return counts(write, run) && write.bytes.overlaps(run.bytes);
           });
  });
}

}  // namespace

Footprint placeTouches(std::span<const xmp_rt_touch> touches, std::span<const ArrayBounds> arrays) {
  Footprint runs;
  for (const xmp_rt_touch& touch : touches) {
    const auto& [pointer, object] = arrays[touch.array];
    if (pointer == 0) continue;
    const auto add = [&, within = object, base = pointer](Index begin, Index end) {
      const Interval bytes = Interval{begin, end}.shift(base).intersect(within);
      if (!bytes.empty()) runs.push_back({bytes, touch.array, touch.written != 0});
    };
    if (touch.runs > kMostRuns) {
      add(touch.begin, touch.end + ((touch.runs - 1) * touch.stride));
      continue;
    }
    for (Index run = 0; run < touch.runs; ++run)
      add(touch.begin + (run * touch.stride), touch.end + (run * touch.stride));
  }
  std::ranges::sort(runs, {},
                    [](const Run& run) { return std::tuple(run.array, run.written, run.bytes.begin); });
  Footprint merged;
  for (const Run& run : runs) {
    if (!merged.empty() && merged.back().array == run.array && merged.back().written == run.written &&
        run.bytes.begin <= merged.back().bytes.end) {
      merged.back().bytes = merged.back().bytes.hull(run.bytes);
    } else {
      merged.push_back(run);
    }
  }
  return merged;
}

bool isBounded(const Footprint& footprint) {
  constexpr Interval kAddresses{0, XMP_RT_FAR / 16};
  return std::ranges::all_of(footprint, [&](const Run& run) { return kAddresses.contains(run.bytes); });
}

bool writesMeetWrites(const Footprint& first, const Footprint& second) {
  return anyPairMeets(first, second, [](const Run&, const Run& run) { return run.written; });
}

bool writesMeetUses(const Footprint& writer, const Footprint& user) {
  return anyPairMeets(writer, user, [](const Run&, const Run&) { return true; });
}

bool arraysOverlap(const Footprint& footprint) {
  return anyPairMeets(footprint, footprint,
                      [](const Run& write, const Run& run) { return write.array != run.array; });
}

}  // namespace xmp
