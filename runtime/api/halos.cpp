// `reflect` and `reduce_shadow`.
#include <fmt/core.h>

#include <ranges>

#include "api/array.h"
#include "api/loop.h"
#include "api/operand.h"
#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"

using namespace xmp;

namespace {

Width checkedWidth(const xmp_rt_site* site, const Width& shadow, const xmp_rt_width& given) {
  if (given.below < 0 || given.above < 0) fail(site, "a reflect's width is negative");
  if (shadow.full ? given.periodic != 0 : given.below > shadow.below || given.above > shadow.above)
    fail(site, fmt::format("the width {}:{} reaches past the array's shadow", given.below, given.above));
  return {given.below, given.above, given.periodic != 0};
}

/// The result is good until the next call, which saves an allocation for each.
Array::Halo& haloOf(const xmp_rt_site* site, const Array& array, const xmp_rt_width* widths, int orthogonal) {
  static auto& halo = *new Array::Halo;
  halo.widths.clear();
  for (const auto& axis : array.layout.axes)
    halo.widths.push_back(widths == nullptr ? axis.shadow : checkedWidth(site, axis.shadow, *widths++));
  halo.orthogonal = orthogonal != 0;
  halo.inPlace = false;

  const NodeSet& executing = Process::at(site).executing.nodes();
  if (executing.size() <= array.layout.with.grid.size()) Process::get().meet(site, executing);
  if (auto& checker = Process::get().checker) {
    checker->shadows.noteReflect(array.addresses().begin, std::ranges::any_of(halo.widths, &Width::periodic));
    executing.size() == world::size() ? checker->pass(site) : checker->shadows.pause();
  }
  if (executing.size() == world::size()) return halo;
  const HaloPlan plan = planHalo(array.layout, halo.widths, halo.orthogonal, world::rank());
  const auto isOutside = [&](const HaloMessage& message) { return executing.positionOf(message.peer) < 0; };
  if (std::ranges::any_of(plan.sends, isOutside) || std::ranges::any_of(plan.receives, isOutside))
    fail(site, "this array's shadows involve a node that is outside the enclosing task or loop iteration");
  return halo;
}

/// Several views may have their own Array for one that the runtime has allocated.
Array& holderOf(Array& array) {
  Array* allocated = allocatedAt(array.addresses().begin);
  return allocated != nullptr ? *allocated : array;
}

void notePeriods(Array& array, const std::vector<Width>& widths) {
  for (size_t axis = 0; axis < widths.size(); ++axis) {
    if (widths[axis].isNone()) continue;
    array.isPeriodic = (array.isPeriodic & ~(1U << axis)) | (widths[axis].periodic ? 1U << axis : 0);
    array.wasPeriodic |= array.isPeriodic;
  }
}

/// Fills the full shadows of cyclic dimensions, whose elements form no boxes.
void gatherCycles(const xmp_rt_site* site, const Array& array, const std::vector<Width>& widths) {
  const auto isWanted = [&](int axis) { return array.layout.isGathered(axis) && !widths[axis].isNone(); };
  const auto axes = std::views::iota(0, static_cast<int>(widths.size()));
  if (std::ranges::none_of(axes, isWanted)) return;
  Operand source{{array.layout, {}}, array.addresses().begin, array.elementBytes};
  for (const ArrayLayout::Axis& axis : array.layout.axes) source.slices.push_back({0, axis.extent, 1, true});
  Operand target = source;
  for (const int axis : axes)
    if (isWanted(axis)) target.layout.axes[axis].templateAxis = -1;
  Process::get().node().shadows.finish(array.addresses());
  moveAmongNodes(site, target, source, array.label);
}

}  // namespace

void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal,
                    int announced, xmp_rt_index async) {
  const std::lock_guard working(Process::at(site).node().gate);
  auto& self = static_cast<Array&>(*array);
  Array::Halo& halo = haloOf(site, self, widths, orthogonal);
  notePeriods(holderOf(self), halo.widths);
  gatherCycles(site, self, halo.widths);
  const bool isAsync = async != XMP_RT_ABSENT;
  // A full shadow is too large to copy.
  halo.inPlace = (announced == 0 && !isAsync) || std::ranges::any_of(halo.widths, &Width::full);
  auto exchange = self.reflects.find(halo);
  if (exchange == self.reflects.end())
    exchange = self.reflects
                   .try_emplace(halo, planHalo(self.layout, halo.widths, halo.orthogonal, world::rank()),
                                self.layout.stored(world::rank()), self, self.elementBytes, halo.inPlace)
                   .first;

  Workers& workers = Process::get().node();
  Shadows& shadows = workers.shadows;
  workers.traffic[self.label].mpi += shadows.start(exchange->second);
  const Interval bytes = self.addresses();
  if (isAsync) {
    const auto hasArrived = [&shadows, own = &exchange->second] {
      shadows.poll();
      return std::ranges::count(shadows.pending(), own) == 0;
    };
    Process::get().asyncs.add(async, {hasArrived, [&shadows, bytes] { shadows.finish(bytes); }});
  } else if (halo.inPlace) {
    shadows.finish(bytes);
  }
  workers.noteAbroad();
}

void xmp_rt_reduce_shadow(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths,
                          int orthogonal, xmp_rt_type type, xmp_rt_index async) {
  auto& self = static_cast<Array&>(*array);
  Process& process = Process::at(site);
  Workers& workers = process.node();
  const std::lock_guard working(workers.gate);
  process.asyncs.finishAll(self.addresses());
  workers.shadows.finish(self.addresses());
  if (process.checker) process.checker->shadows.noteSum(self.addresses().begin);
  const Array::Halo& halo = haloOf(site, self, widths, orthogonal);
  std::shared_ptr<Exchange>& exchange = self.shadowSums[halo];
  if (!exchange) {
    const HaloPlan plan = planHalo(self.layout, halo.widths, halo.orthogonal, world::rank());
    const Box stored = self.layout.stored(world::rank());
    exchange = std::make_shared<Exchange>(messagesOf(plan.receives, stored, self, self.elementBytes),
                                          messagesOf(plan.sends, stored, self, self.elementBytes),
                                          Exchange::Manner{.sum = type});
  }
  process.run(exchange, self.label, {self.addresses()}, async);
}

int xmp_rt_will_wrap(const xmp_rt_site* site, xmp_rt_array* array, int axis) {
  auto& self = static_cast<Array&>(*array);
  const Array& holder = holderOf(self);
  if ((holder.isPeriodic >> axis & 1U) != 0 || self.bytes == 0) return 1;
  const int rank = world::rank();
  const bool isAlone = self.layout.owned(axis, rank).size() == self.whole[axis];
  const NodeSet& nodes = nodesOfLoop();
  if (!isAlone && (nodes.size() < self.layout.with.grid.size() || isLoopReshaped() || world::isForked())) {
    const std::string reason = fmt::format(
        "a subscript of '{}' may wrap around to another node's element, but no 'reflect' with "
        "'width(/periodic/...)' has brought that",
        self.label->name);
    return (holder.wasPeriodic >> axis & 1U) != 0 ? 1 : xmp_rt_fall_back(site, 0, reason.c_str());
  }
  auto exchange = self.wraps.find(axis);
  if (exchange == self.wraps.end()) {
    std::vector<Width> widths(self.layout.axes.size());
    widths[axis] = {self.layout.axes[axis].shadow.below, self.layout.axes[axis].shadow.above, true};
    HaloPlan plan = planHalo(self.layout, widths, false, rank);
    for (std::vector<HaloMessage>* messages : {&plan.sends, &plan.receives})
      std::erase_if(*messages, [&](const HaloMessage& message) { return isAlone && message.peer != rank; });
    exchange =
        self.wraps.try_emplace(axis, plan, self.layout.stored(rank), self, self.elementBytes, false).first;
  }
  Workers& workers = Process::at(site).node();
  const std::lock_guard working(workers.gate);
  if (const Index sent = workers.shadows.start(exchange->second); sent != 0)
    workers.traffic[self.label].mpi += sent;
  workers.shadows.finish(self.addresses());
  workers.noteAbroad();
  return 1;
}
