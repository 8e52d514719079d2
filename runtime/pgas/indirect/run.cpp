#include "pgas/indirect/run.h"

#include "base/reduction.h"

namespace xmp::indirect {
namespace {

/// A loop may run on each colour of a mesh in turn, or on each level of a hierarchy.
constexpr size_t kMostPlans = 32;
/// But its plans may also never serve again. Fewer of those are kept, unless they are small.
constexpr Index kMostUntried = 8, kMostUntriedBytes = 64 << 20;

constexpr xmp_rt_label kListsLabel{"(slot lists)", {"indirect loops", 0}};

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

}  // namespace

void Run::retire(const Plan& plan) const {
  if (memory_ == nullptr) return;
  for (const Interval bytes : listsOf(loop, plan)) memory_->residency.release(bytes);
  for (const Plan::Part& part : plan.parts)
    if (part.copy) memory_->residency.release(addressesOf(part.copy->data(), part.copyBytes));
}

bool Run::choosePlan(bool mayKeep) {
  mayKeep_ = mayKeep && memory_ != nullptr;
  if (memory_ != nullptr) memory_->shadows.finish();
  // The plans that can serve now, and those that may ever serve again.
  std::array<unsigned long, 2> masks{};
  auto& [fresh, alive] = masks;
  Index untried = 0;
  for (size_t at = 0; at < plans_.size(); ++at) {
    const Plan& plan = *plans_[at];
    const bool suits = plan.suits(loop);
    Index bytes = 0;
    for (const Interval list : listsOf(loop, plan)) bytes += list.size();
    untried += plan.wasReused ? 0 : bytes;
    const bool hasRoom = plan.wasReused || untried <= std::max(kMostUntriedBytes, kMostUntried * bytes);
    const bool isAlive =
        hasRoom && plan.watch && !(suits ? plan.watch->hasChanged() : plan.watch->isTripped());
    fresh |= suits && isAlive ? 1UL << at : 0;
    alive |= isAlive ? 1UL << at : 0;
  }
  loop.nodes->reduce(reductionOf(masks.data(), masks.size(), XMP_RT_U64, XMP_RT_BIT_AND));
  const auto chosen = static_cast<size_t>(std::countr_zero(fresh));
  Plans kept{fresh != 0 ? plans_[chosen] : std::make_shared<Plan>(loop)};
  for (size_t at = 0; at < plans_.size(); ++at)
    if (at != chosen)
      (alive >> at & 1U) != 0 && kept.size() < kMostPlans ? kept.push_back(plans_[at]) : retire(*plans_[at]);
  plans_ = std::move(kept);
  plan_ = plans_.front();
  plan_->wasReused = fresh != 0;
  transfer_.emplace(loop, *plan_, memory_);
  return fresh == 0;
}

Inspector& Run::beginInspecting(int readings) {
  static const Protection kNone;
  return inspector_.emplace(loop, *plan_, readings,
                            memory_ != nullptr ? memory_->residency.protection : kNone);
}

Index Run::recordOf(int use, const Index* subscripts) {
  const int channel = loop.uses[use].channel;
  const Description::Channel& declared = loop.channels[channel];
  const Plan::Part& part = plan_->parts[declared.array];
  Index slot = part.records.ownSlot(subscripts, declared.span);
  if (slot < 0) slot = plan_->channels[channel].table.find(part.records.keyOf(subscripts, declared.span));
  if (slot >= 0) return recordsOf(declared.array) + (slot * part.recordBytes);
  // The inspector has taken a branch that the loop will not.
  return addressesOf(zeros_.data(), 0).begin;
}

void Run::endPass() {
  inspector().endPass();
  plan_->endPass(loop);
  transfer_.value().fetchIndices();
  for (const Description::Channel& each : loop.channels)
    zeros_.resize(std::max<size_t>(zeros_.size(), each.span * plan_->parts[each.array].recordBytes));
}

void Run::watchIndices() {
  std::vector<Interval> ranges = inspector().readings.ranges();
  // Other nodes may have ghosts of any of these.
  for (const Description::Channel& each : loop.channels)
    if (each.kind == XMP_RT_GHOST_INDICES) ranges.push_back(loop.arrays[each.array].array->addresses());
  plan_->watch.emplace(memory_->residency, ranges);
}

void Run::start() {
  if (inspector_ && mayKeep_) watchIndices();
  inspector_.reset();
  transfer_.value().startFetching();
  if (memory_ == nullptr) return;
  for (int array = 0; array < std::ssize(loop.arrays); ++array)
    objects_.push_back(transfer_.value().addressesOfSlots(array));
  std::ranges::copy(listsOf(loop, *plan_), std::back_inserter(objects_));
  for (const Interval bytes : objects_) memory_->residency.lifetimes.beginReplicating({bytes, bytes.begin});
  outer_ = std::exchange(memory_->residency.inspected, this);
  hasStarted_ = true;
}

void Run::end() { transfer_.value().giveBack(); }

Run::~Run() {
  if (!hasStarted_) return;
  await();
  memory_->residency.inspected = outer_;
  for (size_t count = objects_.size(); count > 0; --count) memory_->residency.lifetimes.endReplicating();
}

std::optional<xmp_rt_memory> Run::objectOf(const xmp_rt_memory& pointer) const {
  if (!std::string_view(pointer.label->name).starts_with("xmp__")) return std::nullopt;
  std::optional<xmp_rt_memory> found;
  for (size_t at = 0; at < objects_.size(); ++at)
    if (objects_[at].begin == addressesOf(pointer.data, 0).begin)
      found = {pointer.data, std::max(objects_[at].size(), found ? found->bytes : 0),
               at < loop.arrays.size() ? loop.arrays[at].array->label : &kListsLabel, 1};
  return found;
}

std::optional<std::vector<Interval>> Run::reachOf(Index pointer, Interval iterations, Index count) {
  constexpr size_t kMostRuns = 16;
  constexpr size_t kMostShares = 256;
  // A search that fails leads to slot 0, whatever the share.
  if (!knowsIterations(count) || plan_->lacksRecords) return std::nullopt;
  for (size_t use = 0; use < loop.uses.size(); ++use)
    if (const std::optional<SlotLists>& list = plan_->lists[use];
        list && list->addressesOfList(loop.uses[use].depth - 1).begin == pointer)
      return std::vector{list->slotsOf(iterations)};
  std::optional<std::vector<Interval>> bytes;
  for (int array = 0; array < std::ssize(loop.arrays); ++array) {
    if (objects_[array].begin != pointer) continue;
    if (plan_->shares.size() > kMostShares) plan_->shares.clear();
    const auto [share, isNew] = plan_->shares.try_emplace({array, iterations.begin, iterations.end});
    for (size_t use = 0; isNew && use < loop.uses.size(); ++use)
      if (loop.channels[loop.uses[use].channel].array == array)
        std::ranges::copy(plan_->reaches[use].of(iterations), std::back_inserter(share->second));
    if (isNew) share->second = coarsened(std::move(share->second), kMostRuns);
    if (!bytes) bytes.emplace();
    for (const Interval slots : share->second)
      bytes->push_back(plan_->parts[array].bytesOf(slots).shift(pointer));
  }
  return bytes;
}

std::vector<Interval> Run::awaiting(Index count) const {
  if (!knowsIterations(count)) return {{0, count}};
  std::vector<Interval> iterations;
  for (const SlotReach& reach : plan_->reaches)
    std::ranges::copy(reach.withGhosts(), std::back_inserter(iterations));
  return iterations;
}

}  // namespace xmp::indirect
