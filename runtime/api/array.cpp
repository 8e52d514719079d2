// Distributed arrays: their memory and their shadows.
#include "api/array.h"

#include <fmt/core.h>

#include "api/process.h"
#include "api/space.h"

#include "comm/world.h"
#include "core/messages.h"

using namespace xmp;

namespace {

ArrayLayout::Axis checkedAxis(const xmp_rt_site* site, const Template& with, const xmp_rt_alignment& given) {
  if (given.shadow_below < 0 || given.shadow_above < 0) fail(site, "a shadow's width is negative");
  if (given.template_axis >= 0) {
    const Interval range = with.axes[given.template_axis].range;
    const Interval needed = Interval{0, given.extent}.shift(given.offset);
    if (!range.contains(needed))
      fail(site, fmt::format("this array needs template indices {} to {}, but the template has {} to {}",
                             needed.begin, needed.end - 1, range.begin, range.end - 1));
  }
  return {given.extent,
          given.template_axis,
          given.offset,
          {given.shadow_below, given.shadow_above, false, given.full_shadow != 0}};
}

Width checkedWidth(const xmp_rt_site* site, const Width& shadow, const xmp_rt_width& given) {
  if (given.below < 0 || given.above < 0) fail(site, "a reflect's width is negative");
  if (shadow.full ? given.periodic != 0 : given.below > shadow.below || given.above > shadow.above)
    fail(site, fmt::format("the width {}:{} reaches past the array's shadow", given.below, given.above));
  return {given.below, given.above, given.periodic != 0};
}

}  // namespace

void xmp_rt_align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                  const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                  const xmp_rt_alignment* axes) {
  ArrayLayout layout{*with, {}};
  for (const auto& axis : std::span(axes, rank)) layout.axes.push_back(checkedAxis(site, *with, axis));
  if (*home != nullptr) {
    if (static_cast<Array*>(*home)->layout != layout)
      fail(site, "this array is already mapped differently, by another file or an earlier call");
    return;
  }
  auto* array = new Array{};
  array->label = label;
  array->layout = std::move(layout);
  const Box stored = array->layout.stored(world::rank());
  array->bytes = array->elementBytes = element_bytes;
  Index skipped = 0;
  for (int axis = 0; axis < rank; ++axis) {
    if (array->layout.isCyclic(axis)) array->cycles[axis] = array->layout.cycleOf(axis, world::rank());
    array->lower[axis] = stored[axis].begin;
    array->extent[axis] = std::max<Index>(stored[axis].size(), 1);  // A C array cannot be empty.
    array->bytes *= stored[axis].size();
    skipped = (skipped * array->extent[axis]) + array->lower[axis];
  }
  array->pages = std::make_unique<Pages>(site, array->bytes);
  array->data = array->pages->data();
  array->origin = array->pages->data() - (skipped * element_bytes);
  *home = array;
}

void xmp_rt_free_array(xmp_rt_array** array) {
  Workers& workers = Process::get().node();
  workers.shadows.finish();
  workers.residency.release(addressesOf((*array)->data, (*array)->bytes));
  delete static_cast<Array*>(*array);
}

void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths, int orthogonal,
                    int announced) {
  Process& process = Process::at(site);
  if (&process.executing.nodes() != &NodeSet::everyone())
    fail(site, "a reflect needs every node, but this one is inside a task or a loop iteration");
  auto& self = static_cast<Array&>(*array);
  std::pair<std::vector<Width>, bool> key{{}, orthogonal != 0};
  for (const auto& axis : self.layout.axes)
    key.first.push_back(widths == nullptr ? axis.shadow : checkedWidth(site, axis.shadow, *widths++));
  if (!self.exchanges.contains(key))
    self.exchanges.try_emplace(key, planHalo(self.layout, key.first, key.second, world::rank()),
                               self.layout.stored(world::rank()), self, self.elementBytes,
                               std::ranges::any_of(key.first, &Width::full));
  HaloExchange& exchange = self.exchanges.at(key);
  Workers& workers = process.node();
  workers.traffic[self.label].mpi += workers.shadows.start(exchange);
  if (announced == 0 || exchange.isInPlace()) workers.shadows.finish(exchange.arrayBytes());
  workers.noteAbroad();
}
