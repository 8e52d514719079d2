#include "layout/footprint.h"

#include <tuple>

namespace xmp {
namespace {

/// More runs than this cost more in transfers than they save in bytes.
constexpr Index kMostRuns = 32;

}  // namespace

/// A write that holds several overwritten runs stays whole: the gaps between them would each take a transfer.
Footprint withOverwrites(Footprint runs) {
  if (std::ranges::count(runs, XMP_RT_OVERWRITE, &Run::use) == 0) return runs;
  Footprint result;
  result.reserve(runs.size() + 2);
  for (const Run& run : runs) {
    if (run.use == XMP_RT_OVERWRITE) continue;
    const auto isWithin = [&](const Run& each) {
      return each.use == XMP_RT_OVERWRITE && each.array == run.array && each.bytes.overlaps(run.bytes);
    };
    if (run.use == XMP_RT_READ || std::ranges::count_if(runs, isWithin) != 1) {
      result.push_back(run);
      continue;
    }
    const Interval certain = std::ranges::find_if(runs, isWithin)->bytes.intersect(run.bytes);
    for (const Interval rest : subtract(run.bytes, {certain})) result.push_back({rest, run.array, run.use});
    result.push_back({certain, run.array, XMP_RT_OVERWRITE});
  }
  return result;
}

Footprint merged(Footprint runs) {
  std::ranges::sort(runs, {}, [](const Run& run) { return std::tuple(run.array, run.use, run.bytes.begin); });
  size_t kept = 0;
  for (const Run run : runs) {
    Run& last = runs[std::max<size_t>(kept, 1) - 1];
    if (kept > 0 && last.array == run.array && last.use == run.use && run.bytes.begin <= last.bytes.end) {
      last.bytes = last.bytes.hull(run.bytes);
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
  return runs;
}

Footprint placeTouches(std::span<const xmp_rt_touch> touches, std::span<const ArrayBounds> arrays) {
  Footprint runs;
  runs.reserve(touches.size());
  for (const xmp_rt_touch& touch : touches) {
    const auto& [pointer, object] = arrays[touch.array];
    if (pointer == 0) continue;
    const auto add = [&, within = object, base = pointer](Index begin, Index end) {
      const Interval bytes = Interval{begin, end}.shift(base).intersect(within);
      if (!bytes.empty()) runs.push_back({bytes, touch.array, touch.use});
    };
    if (touch.runs <= kMostRuns) {
      for (Index run = 0; run < touch.runs; ++run)
        add(touch.begin + (run * touch.stride), touch.end + (run * touch.stride));
    } else if (touch.use != XMP_RT_OVERWRITE) {
      add(touch.begin, touch.end + ((touch.runs - 1) * touch.stride));
    }
  }
  return withOverwrites(merged(std::move(runs)));
}

bool isBounded(const Run& run) {
  constexpr Interval kAddresses{0, XMP_RT_FAR / 16};
  return kAddresses.contains(run.bytes);
}

bool writesMeet(const Footprint& first, const Footprint& second) {
  std::vector<std::pair<Interval, size_t>> writes;
  for (const Footprint* side : {&first, &second})
    for (const Run& run : *side)
      if (run.written() && !run.bytes.empty()) writes.emplace_back(run.bytes, side == &first ? 0 : 1);
  std::ranges::sort(writes, {}, [](const auto& each) { return each.first.begin; });
  std::array ends{-2 * XMP_RT_FAR, -2 * XMP_RT_FAR};
  for (const auto& [bytes, side] : writes) {
    if (bytes.begin < ends[1 - side]) return true;
    ends[side] = std::max(ends[side], bytes.end);
  }
  return false;
}

bool arraysOverlap(const Footprint& footprint) {
  return std::ranges::any_of(footprint, [&](const Run& write) {
    return write.written() && std::ranges::any_of(footprint, [&](const Run& run) {
             return write.array != run.array && write.bytes.overlaps(run.bytes);
           });
  });
}

}  // namespace xmp
