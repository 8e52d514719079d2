#include "device/reach.h"

#include "blocks/blocks.h"

namespace xmp {
namespace {

Interval objectAround(Index address, const Lifetimes& lifetimes) {
  if (lifetimes.isOnStack({address, address + 1})) return lifetimes.localAround(address);
  const Interval block = blocks::allocatedAround(address);
  return block.empty() ? blocks::staticAround(address) : block;
}

}  // namespace

Reach reachOf(Index pointer, Interval used, const Lifetimes& lifetimes) {
  const Interval object = objectAround(pointer, lifetimes);
  // A pointer may also stand just past its object, where another starts.
  const bool isAmbiguous =
      used.begin < object.begin && pointer == object.begin && !objectAround(pointer - 1, lifetimes).empty();
  // Or outside it, and so perhaps in another, so that subscripts need not count from 0. Subscripts that only
  // graze an object tell of that.
  const Index shared = object.intersect(used).size();
  const bool isGrazed = 2 * shared <= used.size() && (pointer != object.begin || 2 * shared <= object.size());
  if (object.overlaps(used) && !isAmbiguous && !isGrazed) return {object, true};
  if (objectAround(used.begin, lifetimes).contains(used)) return {used, true};
  if (lifetimes.replicatedAround(used.begin).contains(used)) return {used, true};
  for (const Index address : {pointer, used.begin, used.end - 1})
    if (const Interval pages = blocks::readableAround(address); pages.overlaps(used)) return {pages};
  return {};
}

}  // namespace xmp
