// Subscripts that may name an element which a node does not store under that index.
#include <fmt/core.h>

#include "api/array.h"
#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"
#include "device/surveyor.h"

using namespace xmp;

namespace {

std::string heldText(const Array& array, int axis) {
  if (array.held[axis] == 0) return "it has no part of that array";
  if (array.layout.isCyclic(axis)) return "that index is dealt to another node";
  const Interval owned = array.layout.owned(axis, world::rank());
  return fmt::format("there it has {} to {}{}", owned.begin, owned.end - 1,
                     owned.size() != array.held[axis] ? ", and a shadow" : "");
}

/// Bounds the entries of a table of offsets.
xmp_rt_range scanTable(const xmp_rt_survey* survey, int array, xmp_rt_range offsets, Index stride,
                       xmp_rt_type type) {
  const xmp_rt_memory& table = static_cast<const xmp_rt_launch*>(survey->context)->arrays[array];
  const Interval all = addressesOf(table.data, table.bytes);
  const Interval starts = Interval{offsets.low, offsets.high + 1}.shift(all.begin).intersect(all);
  Process::get().node().useOnHost(all, XMP_RT_READ);
  return extremesOf(starts, stride, type);
}

}  // namespace

xmp_rt_index xmp_rt_held_elsewhere(const char* file, int line, const xmp_rt_array* array,
                                   xmp_rt_index address, int axis, int purpose, xmp_rt_index index) {
  const auto& named = static_cast<const Array&>(*array);
  const Array* known = named.isView ? allocatedAt(address) : &named;
  const Array& self =
      known != nullptr && known->layout.axes.size() == named.layout.axes.size() ? *known : named;
  const Interval stored = Interval{0, self.held[axis]}.shift(self.lower[axis]);
  const xmp_rt_site site{file, line};
  const auto refuse = [&](const std::string& reason) {
    fail(&site, fmt::format("rank {} uses index {} of dimension {} of '{}', which it does not own: {}",
                            world::rank(), index, axis + 1, named.label->name, reason));
  };
  const bool isCyclic = !stored.empty() && self.layout.isCyclic(axis);
  const Index slot = isCyclic ? xmp_rt_own(self.cycles[axis], index) : index;
  if (stored.contains(slot) && (!isCyclic || xmp_rt_global(self.cycles[axis], slot) == index)) return slot;

  const Index other = index < stored.begin ? index + self.whole[axis] : index - self.whole[axis];
  const bool wraps = !isCyclic && Interval{0, self.whole[axis]}.contains(index) && stored.contains(other);
  if (!wraps && purpose != XMP_RT_TO_ADDRESS) refuse(heldText(self, axis));
  if (wraps && purpose == XMP_RT_TO_READ && &self == known && (self.wasPeriodic >> axis & 1U) == 0)
    refuse("a shadow could hold it, but no 'reflect' with 'width(/periodic/...)' has filled that");
  return wraps ? other : index;
}

void xmp_rt_strayed(const xmp_rt_site* site, const xmp_rt_label* label, int is_offset) {
  if (is_offset != 0)
    fail(site, fmt::format("rank {} uses an element of '{}' that is further from the iteration's own than "
                           "the shadow is wide",
                           world::rank(), label->name));
  fail(site, fmt::format("rank {} uses an element of '{}' that it does not own, and that no shadow holds; "
                         "'xmpcc --check' tells which",
                         world::rank(), label->name));
}

int xmp_rt_run_if_held(const xmp_rt_site* site, const xmp_rt_launch* launch) {
  const xmp_rt_kernel& kernel = *launch->kernel;
  xmp_rt_survey found{nullptr, 0, 1, 1, scanTable, launch};
  for (int value = 0; xmp_rt_abroad != 0 && value < kernel.values; ++value)
    Process::at(site).node().useOnHost(addressesOf(launch->values[value], kernel.value_bytes[value]),
                                       XMP_RT_READ);
  if (const Index count = Iterations(*launch).count(); count > 0) {
    const Arguments arguments(*launch, {{0, count}}, std::vector<void*>(kernel.reductions));
    if (kernel.misfit != nullptr) found.count = kernel.misfit(arguments.get()) + 1;
    if (found.count == 0) kernel.survey(arguments.get(), &found);
  }
  if (found.count == 0) {
    xmp_rt_run(site, launch);
    return 1;
  }
  // The probes tell more: which element, if any.
  if (Process::at(site).checker && Process::get().checker->takesLaunch()) return 0;
  const std::string reason =
      fmt::format("a subscript of '{}' may reach further than this node's part or its shadow",
                  launch->arrays[found.count - 1].label->name);
  return xmp_rt_fall_back(site, 0, reason.c_str());
}
