#include "plan/interior.h"

namespace xmp {
namespace {

/// The outermost iterations, then the windows.
Tile tileOf(const Box& box) { return {box.front(), Box(box.begin() + 1, box.end())}; }

bool awaitsShadows(const Share& share, const xmp_rt_launch& request, const Shadows& shadows) {
  return std::ranges::any_of(shadows.pending(), [&](const HaloExchange* exchange) {
    const auto isItself = [&](int array) {
      return addressesOf(request.arrays[array].data, request.arrays[array].bytes) == exchange->arrayBytes();
    };
    return std::ranges::any_of(share.footprint,
                               [&](const Run& run) {
                                 return !isItself(run.array) && run.bytes.overlaps(exchange->arrayBytes());
                               }) ||
           std::ranges::any_of(share.touches, [&](const xmp_rt_touch& touch) {
             return touch.use != XMP_RT_OVERWRITE && isItself(touch.array) && exchange->isAwaitedBy(touch);
           });
  });
}

}  // namespace

std::vector<Tile> peelInterior(const FootprintAnalysis& footprints, const xmp_rt_launch& request,
                               const Shadows& shadows) {
  Index depth = 0;
  for (const HaloExchange* exchange : shadows.pending()) depth = std::max(depth, exchange->depth());
  Box whole = windowsOf(request);
  whole.insert(whole.begin(), {0, Iterations(request).count()});
  const auto isClear = [&](const Box& box) {
    return std::ranges::none_of(box, &Interval::empty) &&
           !awaitsShadows(footprints.shareOf(tileOf(box)), request, shadows);
  };
  if (isClear(whole)) return {tileOf(whole)};
  Box interior = whole;
  for (Interval& axis : interior) axis = axis.size() > 2 * depth ? axis.widen(-depth, -depth) : axis;
  if (!isClear(interior)) return {};

  std::vector<Tile> tiles(1);
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    for (Index Interval::* side : {&Interval::begin, &Interval::end}) {
      Box wider = interior;
      wider[axis].*side = whole[axis].*side;
      if (isClear(wider)) interior = wider;
    }
    for (const Interval strip : subtract(whole[axis], {interior[axis]})) {
      Box box = whole;
      box[axis] = strip;
      tiles.push_back(tileOf(box));
    }
    whole[axis] = interior[axis];
  }
  tiles.front() = tileOf(interior);
  return tiles;
}

std::optional<Interval> heldInterior(const FootprintAnalysis& footprints, const Residency& residency,
                                     const Share& share, Memories memory, Index leastEdge) {
  const Interval all = share.tile.iterations;
  if (residency.isIn(memory, share.footprint)) return all;
  const auto isHeld = [&](Index front, Index back) {
    return residency.isIn(memory,
                          footprints.shareOf({all.widen(-front, -back), share.tile.windows}).footprint);
  };
  const Index deepest = all.size() / 4;
  if (deepest < leastEdge || !isHeld(deepest, deepest)) return std::nullopt;
  const auto deeper = [&](Index depth) { return std::min(std::max(2 * depth, leastEdge), deepest); };
  Index front = 0;
  Index back = 0;
  while (!isHeld(front, deepest)) front = deeper(front);
  while (!isHeld(front, back)) back = deeper(back);
  return all.widen(-front, -back);
}

}  // namespace xmp
