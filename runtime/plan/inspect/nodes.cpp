#include "plan/inspect/nodes.h"

#include "memory/blocks/blocks.h"
#include "plan/inspect/evaluator.h"

namespace xmp {

std::vector<Interval> Nodes::seal(Index gap) {
  std::vector<Interval> ranges;
  sizes_.reserve(blockCount_);
  blocks_.all([&](Index begin) {
    const Interval block = blocks::allocatedAround(begin);
    sizes_.push_back(block.size());
    if (ranges.empty() || ranges.back().end + gap < begin) ranges.push_back(block);
    ranges.back() = ranges.back().hull(block);
    return true;
  });
  values_.reserve(linkCount_);
  links_.all([&](Index link) {
    values_.push_back(pointerAt(link));
    return true;
  });
  return ranges;
}

bool Nodes::stillHold() const {
  auto size = sizes_.begin();
  auto value = values_.begin();
  return blocks_.all([&](Index begin) {
    return blocks::allocatedAround(begin) == Interval{begin, begin + *size++};
  }) && links_.all([&](Index link) { return pointerAt(link) == *value++; });
}

}  // namespace xmp
