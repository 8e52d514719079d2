// Distributed arrays: their memory, and the pointers that are aligned with it.
#include "api/array.h"

#include <fmt/core.h>

#include "api/process.h"
#include "comm/world.h"
#include "core/messages.h"
#include "xmp.h"

namespace xmp {
namespace {

/// The arrays that the runtime has allocated, by address. It owns those of xmp_malloc.
std::map<Index, Array*>& allocated() {
  static auto& arrays = *new std::map<Index, Array*>;  // Outlives the program's exit handlers.
  return arrays;
}

ArrayLayout layoutOf(const xmp_rt_site* site, const Template& with, std::span<const xmp_rt_alignment> axes) {
  ArrayLayout layout{with, {}};
  for (const xmp_rt_alignment& given : axes) {
    if (given.shadow_below < 0 || given.shadow_above < 0) fail(site, "a shadow's width is negative");
    layout.axes.push_back({given.extent,
                           given.template_axis,
                           given.offset,
                           {given.shadow_below, given.shadow_above, false, given.full_shadow != 0}});
  }
  return layout;
}

void requireWithinTemplate(const xmp_rt_site* site, const ArrayLayout& layout) {
  for (const ArrayLayout::Axis& axis : layout.axes) {
    if (axis.templateAxis < 0) continue;
    const Interval range = layout.with.axes[axis.templateAxis].range;
    const Interval needed = Interval{0, axis.extent}.shift(axis.offset);
    if (!range.contains(needed))
      fail(site, fmt::format("this array needs template indices {} to {}, but the template has {} to {}",
                             needed.begin, needed.end - 1, range.begin, range.end - 1));
  }
}

/// Ends the communications that may still use an array's plans or memory.
void quiesce(const Array& array) {
  const std::lock_guard working(Process::get().node().gate);
  Process::get().asyncs.finishAll(array.addresses());
  Process::get().node().shadows.finish();
}

/// A page lies nearest to the core that touches it first, so each worker touches the rows of its likely
/// share.
void placePages(const Array& array) {
  constexpr Index kLeastShare = 1 << 20;
  std::optional<CpuPool>& cpus = Process::get().node().cpus;
  if (!array.pages || !cpus || cpus->workers() == 1 || array.bytes < kLeastShare * cpus->workers()) return;
  cpus->run(cpus->workers(), [&](int worker) { array.pages->touch(worker, cpus->workers()); });
}

void enrol(Array& array) {
  placePages(array);
  const Interval bytes = addressesOf(array.data, array.bytes + 1);
  forgetArraysIn(bytes);
  allocated()[bytes.begin] = &array;
  const xmp_rt_label& label = *array.label;
  if (auto& checker = Process::get().checker)
    checker->shadows.track(label, array.layout, array.elementBytes, array.addresses());
  if (auto& regions = Process::get().regions)
    array.key = regions->expose(
        std::hash<std::string>()(fmt::format("{}:{}:{}", label.site.file, label.site.line, label.name)),
        array.addresses());
}

void retire(Array* array) {
  quiesce(*array);
  allocated().erase(array->addresses().begin);
  if (auto& regions = Process::get().regions) regions->withdraw(array->key);
  if (auto& checker = Process::get().checker) checker->shadows.forget(array->addresses());
  if (array->pages) Process::get().node().residency.release(array->addresses());
  delete array;
}

/// The allocated array that a view may see at an address, or null.
Array* allocationAt(const xmp_rt_site* site, const Array& view, Index address) {
  requireFixed(site, *view.with);
  if (allocatedAt(address) == nullptr) return nullptr;
  Array& array = *allocatedAt(address);
  if (array.layout.axes.size() != view.layout.axes.size() || array.elementBytes != view.elementBytes)
    return nullptr;
  const size_t rank = view.layout.axes.size();
  const bool agrees =
      std::equal(view.lower, view.lower + rank, array.lower) &&
      std::equal(view.extent + 1, view.extent + rank, array.extent + 1) &&
      (view.extent[0] <= array.extent[0] || view.layout.axes[0].extent > array.layout.axes[0].extent);
  if (!agrees && array.bytes != 0 && view.bytes != 0)
    fail(site, fmt::format("'{}' points to '{}', which has another alignment, distribution or shadow",
                           view.label->name, array.label->name));
  return &array;
}

}  // namespace

Array::Array(const xmp_rt_site* made, const xmp_rt_label* name, const xmp_rt_space* space,
             ArrayLayout mapping, Index element)
    : xmp_rt_array{}, site(made), with(space), layout(std::move(mapping)), elementBytes(element) {
  label = name;
}

ArrayLayout Array::withExtent(Index rows) const {
  ArrayLayout result = layout;
  result.axes[0].extent = rows;
  return result;
}

void Array::settle(void* memory) {
  const Box stored = layout.stored(world::rank());
  bytes = elementBytes;
  skipped = 0;
  for (int axis = 0; axis < std::ssize(stored); ++axis) {
    if (layout.isCyclic(axis)) cycles[axis] = layout.cycleOf(axis, world::rank());
    whole[axis] = layout.axes[axis].extent;
    lower[axis] = stored[axis].begin;
    held[axis] = stored[axis].size();
    extent[axis] = std::max<Index>(stored[axis].size(), 1);  // A C array cannot be empty.
    bytes *= stored[axis].size();
    skipped = (skipped * extent[axis]) + (lower[axis] * elementBytes);
  }
  data = memory;
  origin = pointerTo(addresses().begin - skipped);
}

const Array* describedArrayOf(void* descriptor) {
  auto* array = dynamic_cast<Array*>(Described::at(descriptor));
  if (array == nullptr || !array->isView) return array;
  if (array->described == 0 || !array->with->isFixed) return nullptr;
  auto* bound = static_cast<Array*>(xmp_rt_bind(array->site, array, array->described));
  bound->type = array->type;
  return bound;
}

const Array* arrayOf(void* descriptor) {
  const Array* array = describedArrayOf(descriptor);
  for (int axis = 0; array != nullptr && axis < std::ssize(array->layout.axes); ++axis)
    if (array->layout.isGathered(axis))
      fail(array->site,
           "array procedures and I/O do not yet support an array with a full shadow in a cyclic dimension");
  return array;
}

Array* allocatedAt(Index address) {
  const auto found = allocated().find(address);
  return found != allocated().end() ? found->second : nullptr;
}

const Array* overrunAt(Index address) {
  const auto next = allocated().upper_bound(address);
  for (const auto each : {next, next != allocated().begin() ? std::prev(next) : next}) {
    const Array* array = each != allocated().end() ? each->second : nullptr;
    if (array != nullptr && array->pages && array->pages->mapped().contains(address) &&
        !array->addresses().contains(address))
      return array;
  }
  return nullptr;
}

void placeAllPages() {
  for (const auto& [address, array] : allocated()) placePages(*array);
}

void forgetArraysIn(Interval bytes) {
  std::vector<Array*> dead;
  auto at = allocated().lower_bound(bytes.begin);
  if (at != allocated().begin() && std::prev(at)->second->addresses().overlaps(bytes)) --at;
  for (; at != allocated().end() && at->first < bytes.end; ++at) dead.push_back(at->second);
  std::ranges::for_each(dead, retire);
}

}  // namespace xmp

using namespace xmp;

void xmp_rt_align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                  const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                  const xmp_rt_alignment* axes) {
  requireFixed(site, *with);
  ArrayLayout layout = layoutOf(site, *with, std::span(axes, rank));
  requireWithinTemplate(site, layout);
  if (auto* array = static_cast<Array*>(*home)) {
    if (array->layout != layout)
      fail(site, "this array is already mapped differently, by another file or an earlier call");
    array->with = with;
    return;
  }
  auto* array = new Array(site, label, with, std::move(layout), element_bytes);
  array->settle(nullptr);
  array->pages = std::make_unique<Pages>(site, array->bytes);
  array->settle(array->pages->data());
  enrol(*array);
  *home = array;
}

void xmp_rt_not_aligned(const xmp_rt_label* label) {
  fail(&label->site, fmt::format("'{}' is used before a function has aligned it", label->name));
}

void xmp_rt_align_pointer(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                          const xmp_rt_space* with, xmp_rt_index element_bytes, int rank,
                          const xmp_rt_alignment* axes) {
  auto* view = new Array(site, label, with, layoutOf(site, *with, std::span(axes, rank)), element_bytes);
  view->isView = true;
  view->hasExtent = axes[0].extent != XMP_RT_ABSENT;
  std::ranges::fill(view->extent, 1);
  const auto settle = [=] {
    view->layout.with = *with;
    ArrayLayout::Axis& first = view->layout.axes[0];
    if (!view->hasExtent)
      first.extent = first.templateAxis < 0 ? 1 : with->axes[first.templateAxis].range.end - first.offset;
    requireWithinTemplate(site, view->layout);
    view->settle(nullptr);
  };
  with->isFixed ? settle() : void(with->whenFixed[view] = settle);
  *home = view;
}

void xmp_rt_check_argument(const xmp_rt_site* site, const xmp_rt_array* view, xmp_rt_index address) {
  const auto& self = static_cast<const Array&>(*view);
  if (self.with->isFixed) allocationAt(site, self, address);
}

xmp_rt_array* xmp_rt_bind(const xmp_rt_site* site, xmp_rt_array* view, xmp_rt_index address) {
  Process::at(site);
  auto& self = static_cast<Array&>(*view);
  Array* known = allocationAt(site, self, address);
  if (known == nullptr &&
      ((address == 0 && self.bytes != 0) || (!self.hasExtent && self.layout.axes[0].templateAxis < 0)))
    fail(site, fmt::format("'{}' does not point to a distributed array; allocate one with xmp_malloc",
                           self.label->name));
  const Index rows = (known != nullptr && !self.hasExtent ? *known : self).layout.axes[0].extent;
  ArrayLayout layout = self.withExtent(rows);
  if (known != nullptr && known->layout == layout) return known;
  std::unique_ptr<Array>& bound = self.bindings[{address, rows}];
  if (!bound) {
    bound = std::make_unique<Array>(site, self.label, self.with, std::move(layout), self.elementBytes);
    bound->settle(pointerTo(address));
  }
  bound->key = known != nullptr ? known->key : 0;
  return bound.get();
}

void xmp_rt_free_array(xmp_rt_array** array) {
  auto* self = static_cast<Array*>(*array);
  if (!self->isView) return retire(self);
  for (const auto& [place, bound] : self->bindings) quiesce(*bound);
  self->with->whenFixed.erase(self);
  delete self;
}

void* xmp_rt_describe_array(xmp_rt_array* array, xmp_rt_index address, int type) {
  auto* self = static_cast<Array*>(array);
  self->type = static_cast<xmp_rt_type>(type);
  if (address != 0) self->described = address;
  return static_cast<Described*>(self);
}

void* xmp_malloc(xmp_desc_t pointer, size_t size, ...) {
  auto* view = dynamic_cast<Array*>(Described::at(pointer));
  if (view == nullptr || !view->isView)
    fail(view != nullptr ? view->site : nullptr, "xmp_malloc needs the descriptor of an aligned pointer");
  Process::at(view->site);
  requireFixed(view->site, *view->with);
  if (size >= XMP_RT_FAR)
    fail(view->site, fmt::format("xmp_malloc is given the size {}", static_cast<Index>(size)));
  auto* array = new Array(view->site, view->label, nullptr, view->withExtent(static_cast<Index>(size)),
                          view->elementBytes);
  requireWithinTemplate(view->site, array->layout);
  array->settle(nullptr);
  array->settle(std::calloc(array->bytes + 1, 1));
  if (array->data == nullptr)
    fail(view->site, fmt::format("cannot allocate {} bytes for this array", array->bytes));
  enrol(*array);
  view->described = array->addresses().begin;
  return array->data;
}
