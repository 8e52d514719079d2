#include "pgas/halos.h"

#include <ranges>

#include "base/messages.h"

namespace xmp {
namespace {

Width checkedWidth(const xmp_rt_site* site, const Width& shadow, const xmp_rt_width& given) {
  if (given.below < 0 || given.above < 0) fail(site, "a reflect's width is negative");
  if (shadow.full ? given.periodic != 0 : given.below > shadow.below || given.above > shadow.above)
    fail(site, "the width {}:{} reaches past the array's shadow", given.below, given.above);
  return {given.below, given.above, given.periodic != 0};
}

void notePeriods(Array& array, const std::vector<Width>& widths) {
  for (size_t axis = 0; axis < widths.size(); ++axis) {
    if (widths[axis].isNone()) continue;
    array.isPeriodic = (array.isPeriodic & ~(1U << axis)) | (widths[axis].periodic ? 1U << axis : 0);
    array.wasPeriodic |= array.isPeriodic;
  }
}

}  // namespace

/// The result is good until the next call, which saves an allocation for each.
Array::Halo& Halos::haloOf(const xmp_rt_site* site, const Array& array, const xmp_rt_width* widths,
                           int orthogonal) {
  Array::Halo& halo = halo_;
  halo.widths.clear();
  for (const auto& axis : array.layout.axes)
    halo.widths.push_back(widths == nullptr ? axis.shadow : checkedWidth(site, axis.shadow, *widths++));
  halo.orthogonal = orthogonal != 0;
  halo.inPlace = false;

  const NodeSet& executing = executing_.nodes();
  if (executing.size() <= array.layout.with.grid.size()) collectives_.meet(site, executing);
  if (checker_) {
    checker_->shadows.noteReflect(array.addresses().begin,
                                  std::ranges::any_of(halo.widths, &Width::periodic));
    executing.size() == world::size() ? checker_->pass(site) : checker_->shadows.pause();
  }
  if (executing.size() == world::size()) return halo;
  const HaloPlan plan = planHalo(array.layout, halo.widths, halo.orthogonal, world::rank());
  const auto isOutside = [&](const HaloMessage& message) { return executing.positionOf(message.peer) < 0; };
  if (std::ranges::any_of(plan.sends, isOutside) || std::ranges::any_of(plan.receives, isOutside))
    fail(site, "this array's shadows involve a node that is outside the enclosing task or loop iteration");
  return halo;
}

/// Several views may have their own Array for one that the runtime has allocated.
Array& Halos::holderOf(Array& array) const {
  Array* allocated = arrays_.at(array.addresses().begin);
  return allocated != nullptr ? *allocated : array;
}

/// Fills the full shadows of cyclic dimensions, whose elements form no boxes.
void Halos::gatherCycles(const xmp_rt_site* site, const Array& array, const std::vector<Width>& widths) {
  const auto isWanted = [&](int axis) { return array.layout.isGathered(axis) && !widths[axis].isNone(); };
  const auto axes = std::views::iota(0, static_cast<int>(widths.size()));
  if (std::ranges::none_of(axes, isWanted)) return;
  const Operand source = wholeOf(array);
  Operand target = source;
  for (const int axis : axes)
    if (isWanted(axis)) target.layout.axes[axis].templateAxis = -1;
  workers_.memory.shadows.finish(array.addresses());
  moves_.move(site, target, source, array.label);
}

void Halos::reflect(const xmp_rt_site* site, Array& self, const xmp_rt_width* widths, int orthogonal,
                    bool isAcquired, Index async) {
  Array::Halo& halo = haloOf(site, self, widths, orthogonal);
  notePeriods(holderOf(self), halo.widths);
  gatherCycles(site, self, halo.widths);
  const bool isAsync = async != XMP_RT_ABSENT;
  // A full shadow is too large to copy.
  halo.inPlace = (!isAcquired && !isAsync) || std::ranges::any_of(halo.widths, &Width::full);
  auto exchange = self.reflects.find(halo);
  if (exchange == self.reflects.end())
    exchange = self.reflects
                   .try_emplace(halo, world::rank(),
                                planHalo(self.layout, halo.widths, halo.orthogonal, world::rank()),
                                self.layout.stored(world::rank()), self, self.elementBytes, halo.inPlace)
                   .first;

  Shadows& shadows = workers_.memory.shadows;
  workers_.memory.traffic[self.label].mpi += shadows.start(exchange->second);
  const Interval bytes = self.addresses();
  if (isAsync) {
    const auto hasArrived = [&shadows, own = &exchange->second] {
      shadows.poll();
      return std::ranges::count(shadows.pending(), own) == 0;
    };
    collectives_.asyncs.add(async, {hasArrived, [&shadows, bytes] { shadows.finish(bytes); }});
  } else if (halo.inPlace) {
    shadows.finish(bytes);
  }
  workers_.noteResidency();
}

void Halos::reduceShadow(const xmp_rt_site* site, Array& self, const xmp_rt_width* widths, int orthogonal,
                         xmp_rt_type type, Index async) {
  collectives_.asyncs.finishAll(self.addresses());
  workers_.memory.shadows.finish(self.addresses());
  if (checker_) checker_->shadows.noteSum(self.addresses().begin);
  const Array::Halo& halo = haloOf(site, self, widths, orthogonal);
  std::shared_ptr<Exchange>& exchange = self.shadowSums[halo];
  if (!exchange) {
    const HaloPlan plan = planHalo(self.layout, halo.widths, halo.orthogonal, world::rank());
    const Box stored = self.layout.stored(world::rank());
    exchange = std::make_shared<Exchange>(
        world::rank(), messagesOf(plan.receives, stored, self, self.elementBytes),
        messagesOf(plan.sends, stored, self, self.elementBytes), Exchange::Manner{.sum = type});
  }
  collectives_.run(exchange, self.label, {self.addresses()}, async);
}

bool Halos::isWrapped(Array& self, int axis) const {
  return (holderOf(self).isPeriodic >> axis & 1U) != 0 || self.bytes == 0;
}

bool Halos::wasWrapped(Array& self, int axis) const {
  return (holderOf(self).wasPeriodic >> axis & 1U) != 0 || self.wraps.contains(axis);
}

std::string Halos::wrap(Array& self, int axis, const Loop& loop) {
  const int rank = world::rank();
  const bool isAlone = self.layout.owned(axis, rank).size() == self.whole[axis];
  if (!isAlone && (loop.executing->size() < self.layout.with.grid.size() || !loop.reshaped.empty() ||
                   world::isForked())) {
    if ((holderOf(self).wasPeriodic >> axis & 1U) != 0) return "";
    return fmt::format(
        "a subscript of '{}' may wrap around to another node's element, but no 'reflect' with "
        "'width(/periodic/...)' has brought that",
        self.label->name);
  }
  auto exchange = self.wraps.find(axis);
  if (exchange == self.wraps.end()) {
    std::vector<Width> widths(self.layout.axes.size());
    widths[axis] = {self.layout.axes[axis].shadow.below, self.layout.axes[axis].shadow.above, true};
    HaloPlan plan = planHalo(self.layout, widths, false, rank);
    for (std::vector<HaloMessage>* messages : {&plan.sends, &plan.receives})
      std::erase_if(*messages, [&](const HaloMessage& message) { return isAlone && message.peer != rank; });
    exchange =
        self.wraps.try_emplace(axis, rank, plan, self.layout.stored(rank), self, self.elementBytes, false)
            .first;
  }
  if (const Index sent = workers_.memory.shadows.start(exchange->second); sent != 0)
    workers_.memory.traffic[self.label].mpi += sent;
  workers_.memory.shadows.finish(self.addresses());
  workers_.noteResidency();
  return "";
}

}  // namespace xmp
