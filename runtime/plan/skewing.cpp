#include "plan/skewing.h"

#include <numeric>

namespace xmp {
namespace {

/// Whether the order of some iterations and of any of the others matters.
bool dependsOnAny(const Footprint& own, std::span<const Footprint> others) {
  for (const Footprint& other : others)
    for (const Run& theirs : other)
      for (const Run& run : own)
        if (run.bytes.overlaps(theirs.bytes) && (run.written() || theirs.written())) return true;
  return false;
}

Footprint footprintWithin(const ChainedLoop& loop, Interval iterations) {
  return iterations.empty() ? Footprint() : loop.footprintOf(iterations);
}

/// A small number up to `most` that is enough, which `most` must be.
Index leastEnough(Index most, const std::function<bool(Index)>& isEnough) {
  Index failed = -1;
  Index enough = 0;
  for (Index step = 1; enough < most && !isEnough(enough); step *= 2) {
    failed = enough;
    enough = std::min(enough + step, most);
  }
  while (enough - failed > 1) {
    const Index middle = std::midpoint(failed, enough);
    (isEnough(middle) ? enough : failed) = middle;
  }
  return enough;
}

}  // namespace

std::vector<Interval> trapezoidOf(std::span<const ChainedLoop> loops, int worker, int workers) {
  std::vector<Interval> parts;
  std::vector<Footprint> outside;
  for (const ChainedLoop& loop : loops) {
    const Interval share{loop.count * worker / workers, loop.count * (worker + 1) / workers};
    const Index middle = std::midpoint(share.begin, share.end);
    const auto isFree = [&](Interval iterations) {
      return !dependsOnAny(footprintWithin(loop, iterations), outside);
    };
    const Index below =
        leastEnough(middle - share.begin, [&](Index cut) { return isFree({share.begin + cut, middle}); });
    const Index above =
        leastEnough(share.end - middle, [&](Index cut) { return isFree({middle, share.end - cut}); });
    const Interval& part = parts.emplace_back(share.begin + below, share.end - above);
    outside.push_back(footprintWithin(loop, {0, part.begin}));
    outside.push_back(footprintWithin(loop, {part.end, loop.count}));
  }
  return parts;
}

std::vector<ChainTile> wavesThrough(std::span<const ChainedLoop> loops, std::span<const Interval> trapezoid) {
  std::vector<ChainTile> tiles;
  std::vector<Interval> left(trapezoid.begin(), trapezoid.end());
  std::vector<Footprint> awaited;
  for (size_t number = 0; number < loops.size(); ++number)
    awaited.push_back(footprintWithin(loops[number], left[number]));
  // Of each loop that could not move in the last wave: its next iteration's.
  std::vector<Footprint> stalled(loops.size());
  while (!std::ranges::all_of(left, &Interval::empty))
    for (size_t number = 0; number < loops.size(); ++number) {
      const ChainedLoop& loop = loops[number];
      const std::span earlier = std::span(awaited).first(number);
      Interval& rest = left[number];
      if (rest.empty() || dependsOnAny(stalled[number], earlier)) continue;
      Index end = std::min(rest.begin + loop.height, rest.end);
      end -= leastEnough(end - rest.begin, [&](Index cut) {
        return !dependsOnAny(loop.footprintOf({rest.begin, end - cut}), earlier);
      });
      stalled[number] = end == rest.begin ? loop.footprintOf({end, end + 1}) : Footprint();
      if (end == rest.begin) continue;
      tiles.push_back({number, {rest.begin, end}});
      rest.begin = end;
      awaited[number] = footprintWithin(loop, rest);
    }
  return tiles;
}

}  // namespace xmp
