#include "layout/margins.h"

namespace xmp {
namespace {

void addDifference(std::vector<Box>& boxes, Box whole, const Box& part) {
  for (size_t axis = 0; axis < whole.size() && std::ranges::none_of(whole, &Interval::empty); ++axis) {
    for (const Interval side : subtract(whole[axis], {part[axis]})) boxes.emplace_back(whole)[axis] = side;
    whole[axis] = whole[axis].intersect(part[axis]);
  }
}

}  // namespace

Interval expanded(Interval owned, Interval all, Index below, Index above, bool unbound) {
  const Interval own = owned.intersect(all);
  // A node with no iteration of its own may still need its neighbours' results.
  if (own.empty()) return owned.widen(below, above).intersect(all);
  return unbound ? own.widen(below, above) : own.widen(below, above).intersect(all);
}

std::vector<Box> marginOf(const Box& first, const Box& second) {
  std::vector<Box> boxes;
  addDifference(boxes, first, second);
  addDifference(boxes, second, first);
  return boxes;
}

}  // namespace xmp
