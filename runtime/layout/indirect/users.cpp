#include "layout/indirect/users.h"

#include <utility>

namespace xmp {

void SlotUsers::Users::add(uint32_t iteration) {
  const int before = stretchBits();
  first = std::min(first, iteration);
  last = std::max(last, iteration);
  if (const int joined = stretchBits() - before; joined > 0)
    for (uint64_t rest = std::exchange(stretches, 0); rest != 0; rest &= rest - 1)
      stretches |= uint64_t{1} << (std::countr_zero(rest) >> joined);
  stretches |= uint64_t{1} << (iteration >> stretchBits());
}

void SlotUsers::add(const NotedUses& uses, Index span) {
  uses.forEachUse([&](Index iteration, Index slot) {
    if (std::ssize(users_) < slot + span) users_.resize(slot + span);
    for (Users& each : std::span(users_).subspan(slot, span)) each.add(static_cast<uint32_t>(iteration));
  });
}

void SlotUsers::list(Interval slots, Interval iterations, std::vector<int>& used) const {
  for (Index slot = slots.begin; slot < std::min(slots.end, std::ssize(users_)); ++slot) {
    const Users& users = users_[slot];
    const Interval common = iterations.intersect({users.first, users.last + Index{1}});
    if (common.empty()) continue;
    const int bits = users.stretchBits();
    const uint64_t upToEnd = UINT64_MAX >> (63 - ((common.end - 1) >> bits));
    if ((users.stretches & upToEnd) >> (common.begin >> bits) != 0) used.push_back(static_cast<int>(slot));
  }
}

}  // namespace xmp
