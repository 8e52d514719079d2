#include "pgas/indirect/plans.h"

#include "base/reduction.h"

namespace xmp::indirect {
namespace {

/// A loop may run on each colour of a mesh in turn, or on each level of a hierarchy.
constexpr size_t kMostPlans = 32;
/// But its plans may also never serve again. Fewer of those are kept, unless they are small.
constexpr Index kMostUntried = 8, kMostUntriedBytes = 64 << 20;

xmp_rt_reduction bitsOf(void* ballot) {
  return reductionOf(ballot, sizeof(Ballot), XMP_RT_U8, XMP_RT_BIT_AND);
}

/// Frees what devices hold of a plan's memory.
void retire(const Description& loop, const Plan& plan, Residency& residency) {
  for (const Interval bytes : listsOf(loop, plan)) residency.release(bytes);
  for (const Plan::Part& part : plan.parts)
    if (part.copy) residency.release(addressesOf(part.copy->data(), part.copyBytes));
}

}  // namespace

std::vector<Interval> listsOf(const Description& loop, const Plan& plan) {
  std::vector<Interval> lists;
  for (size_t use = 0; use < plan.lists.size(); ++use)
    if (const std::optional<SlotLists>& list = plan.lists[use])
      for (int counter = 0; counter < loop.uses[use].depth; ++counter)
        lists.push_back(list->addressesOfList(counter));
  for (const Plan::Channel& channel : plan.channels)
    lists.push_back(
        addressesOf(channel.table.pairs().data(), static_cast<Index>(channel.table.pairs().size_bytes())));
  return lists;
}

void Ballot::count(const NodeSet& nodes) { nodes.reduce(bitsOf(this)); }

void Ballot::count(const NodeSet& nodes, Requests& requests) {
  static const auto& kCombiner = *new Combiner(
      sizeof(Ballot), [](char* whole, const char* part, Index /*one*/) { combine(bitsOf(whole), part); });
  requests.reduce(nodes, {reinterpret_cast<char*>(this), sizeof(Ballot)}, kCombiner);
}

Ballot Plans::ballotFor(const Description& loop) const {
  Ballot ballot;
  Index untried = 0;
  for (size_t at = 0; at < list_.size(); ++at) {
    const Plan& plan = *list_[at];
    const bool suits = plan.suits(loop);
    Index bytes = 0;
    if (!plan.wasReused)
      for (const Interval list : listsOf(loop, plan)) bytes += list.size();
    untried += bytes;
    const bool hasRoom = plan.wasReused || untried <= std::max(kMostUntriedBytes, kMostUntried * bytes);
    const bool isAlive =
        hasRoom && plan.watch && !(suits ? plan.watch->hasChanged() : plan.watch->isTripped());
    ballot.fresh |= suits && isAlive ? 1U << at : 0;
    ballot.alive |= isAlive ? 1U << at : 0;
  }
  return ballot;
}

void Plans::follow(const Description& loop, Ballot count, std::shared_ptr<Plan> chosen, Coherence* memory) {
  streak_ = count.keepsFirst() ? streak_ + 1 : 0;
  if (count.waits == 0 && !count.keepsFirst()) {
    // The first plan of the nodes that have run ahead pairs with a new one of the others. If that costs a
    // plan that could have served again, the loop may be alternating.
    if ((count.alive & 1U) != 0) patience_ *= 2;
    count.fresh = 0;
    count.alive &= ~1U;
  }
  if (!chosen && count.fresh != 0) chosen = list_[std::countr_zero(count.fresh)];
  if (chosen) chosen->wasReused = true;
  if (!chosen)
    chosen = std::make_shared<Plan>(loop, memory != nullptr && !memory->graph.machine.traits.empty());
  std::vector kept{chosen};
  for (size_t at = 0; at < list_.size(); ++at) {
    if (list_[at] == chosen) continue;
    if ((count.alive >> at & 1U) != 0 && kept.size() < kMostPlans) {
      kept.push_back(list_[at]);
    } else if (memory != nullptr) {
      retire(loop, *list_[at], memory->residency);
    }
  }
  list_ = std::move(kept);
}

}  // namespace xmp::indirect
