#include "plan/inspect/walk.h"

#include "memory/blocks/blocks.h"
#include "plan/inspect/evaluator.h"

namespace xmp {

void Walk::findUses(int step, std::span<const Range> numbers, Uses& uses) const {
  // A pointer that moves on in a cycle has no end of them.
  constexpr size_t kMostViews = 1024;
  std::vector<std::pair<int, Lattice>> views;
  for (std::vector<std::pair<int, Lattice>> left{{step, {}}}; !left.empty() && uses.isPlain;) {
    const auto [source, offsets] = left.back();
    left.pop_back();
    if (std::ranges::count(views, std::pair(source, offsets)) > 0) continue;
    views.emplace_back(source, offsets);
    uses.mayPrecede |= offsets.high < 0;
    uses.isPlain = views.size() < kMostViews;
    for (const xmp_rt_access& access : accesses_)
      uses.isPlain &= access.addresses != source || (access.kind == XMP_RT_LOADS && access.test == 0);
    for (const int place : needed_) {
      const xmp_rt_step& user = steps_[place];
      if (user.a != source) continue;
      if (user.kind == XMP_RT_STEP_FLOW) left.emplace_back(user.b, offsets);
      if (user.kind == XMP_RT_STEP_OFFSET && !numbers[user.b].empty())
        left.emplace_back(place, offsets).second.move(numbers[user.b], user.value);
      if (user.kind != XMP_RT_STEP_POINTERS) continue;
      uses.isPlain &= user.value == 0 && std::gcd(offsets.anchor, offsets.stride) % WordSet::kWordBytes == 0;
      uses.links.emplace_back(place, offsets);
    }
  }
  uses.isKnown = true;
}

bool Walk::visit(Uses& uses, Index pointer) {
  if (!uses.isPlain || pointer % WordSet::kWordBytes != 0) return false;
  const Interval block = blocks::allocatedAround(pointer);
  if (block.empty() || block.size() >= blocks::kLeastKeptBytes || (uses.mayPrecede && pointer == block.begin))
    return false;
  if (!home_.contains(block)) {
    const Index end = residency_.nextResident(block.begin);
    if (end < block.end) return false;
    home_ = {block.begin, end};
  }
  if (!uses.seen.insert(pointer)) return true;
  nodes_.addBlock(block.begin);
  for (const auto& [step, offsets] : uses.links) {
    const Index stride = std::max(offsets.stride, WordSet::kWordBytes);
    const Index last = std::min(pointer + offsets.high, block.end - WordSet::kWordBytes);
    for (Index link = pointer + offsets.firstFrom(std::max(offsets.low, block.begin - pointer)); link <= last;
         link += stride) {
      nodes_.addLink(link);
      if (mayBePointer(pointerAt(link))) add(step, link);
    }
  }
  return true;
}

bool Walk::follow(std::span<const Range> numbers, const Rest& rest) {
  const bool hasAny = !waiting_.empty();
  while (!waiting_.empty()) {
    const auto [step, link] = waiting_.back();
    waiting_.pop_back();
    Uses& uses = uses_[step];
    if (!uses.isKnown) findUses(step, numbers, uses);
    if (!visit(uses, pointerAt(link))) rest(step, link);
  }
  return hasAny;
}

}  // namespace xmp
