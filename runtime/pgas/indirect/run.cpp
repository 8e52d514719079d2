#include "pgas/indirect/run.h"

namespace xmp::indirect {
namespace {

constexpr xmp_rt_label kListsLabel{kSlotListsName, {"indirect loops", 0}};

}  // namespace

bool Run::choosePlan(bool mayKeep) {
  mayKeep_ = mayKeep && memory_ != nullptr;
  if (memory_ != nullptr) memory_->shadows.finish();
  ballot_ = plans_.ballotFor(loop);
  if (loop.mayRunAhead() && plans_.isSteady()) {
    plan_ = plans_.first();
    isAhead_ = ballot_.keepsFirst();
    const bool isAlike = plan_->isLaidOutAs(loop);
    ballot_.waits = isAhead_ ? 0 : 1;
    ballot_.layouts = isAlike ? Ballot::Same : Ballot::Changed;
    ballot_.count(*loop.nodes, counting_);
    transfer_.emplace(loop, *plan_, memory_);
    if (isAhead_) return false;
    // Its old neighbours may have run ahead.
    if (isAlike) transfer_->serve();
    counting_.wait();
    if (ballot_.layouts == 0) fail(loop.site, "the nodes distribute this loop's arrays differently");
  } else {
    ballot_.count(*loop.nodes);
  }
  plans_.follow(loop, ballot_, nullptr, memory_);
  plan_ = plans_.first();
  transfer_.emplace(loop, *plan_, memory_);
  return !plan_->wasReused;
}

void Run::settle() {
  if (!std::exchange(isAhead_, false)) return;
  await(kAnywhere);
  counting_.wait();
  plans_.follow(loop, ballot_, plan_, memory_);
  if (ballot_.keepsFirst()) return;
  // It asks for the same ghosts again, and learns what the others now need.
  plan_->level = 0;
  plan_->endPass(loop);
  transfer_.value().serve();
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

void Run::endPass(Index iterations) {
  inspector().endPass(iterations);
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

void Run::await(Interval bytes) {
  if (transfer_.value().isFetching(bytes)) transfer_->finishFetching();
}

void Run::end() {
  settle();
  transfer_.value().giveBack();
}

Run::~Run() {
  if (!hasStarted_) return;
  Run::await(kAnywhere);
  Run::settle();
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
  if (!knowsReach(count)) return std::nullopt;
  for (size_t use = 0; use < loop.uses.size(); ++use)
    if (const std::optional<SlotLists>& list = plan_->lists[use];
        list && list->addressesOfList(loop.uses[use].depth - 1).begin == pointer)
      return std::vector{list->slotsOf(iterations)};
  std::optional<std::vector<Interval>> bytes;
  for (int array = 0; array < std::ssize(loop.arrays); ++array) {
    if (objects_[array].begin != pointer) continue;
    if (!bytes) bytes.emplace();
    for (const Interval slots : plan_->reachOf(loop, array, iterations))
      bytes->push_back(plan_->parts[array].bytesOf(slots).shift(pointer));
  }
  return bytes;
}

std::optional<Selection> Run::selectionOf(Index pointer, Interval iterations, Index count) {
  const std::span arrays = std::span(objects_).first(loop.arrays.size());
  if (!knowsReach(count) || !plan_->knowsUsers || count > SlotUsers::kMostIterations ||
      std::ranges::count(arrays, pointer, &Interval::begin) != 1)
    return std::nullopt;
  const auto array = static_cast<int>(std::ranges::find(arrays, pointer, &Interval::begin) - arrays.begin());
  const Index size = plan_->parts[array].recordBytes;
  return Selection{pointer, size, [=, this](Interval bytes) {
                     return plan_->recordsOf(loop, array, iterations,
                                             {bytes.begin / size, ceilDiv(bytes.end, size)});
                   }};
}

Index Run::headStart() const {
  const std::vector<Interval> later = awaiting(plan_->iterationCount);
  return !isAwaited() || later.empty() ? -1 : std::ranges::min(later, {}, &Interval::begin).begin;
}

std::vector<Interval> Run::awaiting(Index count) const {
  if (!knowsIterations(count)) return {{0, std::max<Index>(count, 1)}};
  std::vector<Interval> iterations;
  for (const SlotReach& reach : plan_->reaches)
    std::ranges::copy(reach.withGhosts(), std::back_inserter(iterations));
  return iterations;
}

}  // namespace xmp::indirect
