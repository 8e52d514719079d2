// Distributed arrays: their memory, and the pointers that are aligned with it.
#include "pgas/mapping/array.h"

#include "base/messages.h"
#include "comm/world.h"

namespace xmp {
namespace {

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
      fail(site, "this array needs template indices {} to {}, but the template has {} to {}", needed.begin,
           needed.end - 1, range.begin, range.end - 1);
  }
}

/// As much again as the node's part. An array with more ghosts than that is copied for each loop, which then
/// costs little beside them. So is any under `--check`, which must see a pointer overrun the part.
Index ghostRoomFor(const Array& array, bool isChecked) {
  constexpr Index kLeastBytes = 1 << 14;
  const bool isDivided = array.layout.with.grid.size() > 1 || array.bytes == 0;
  return &xmp_rt_has_ghosts != nullptr && isDivided && !isChecked ? std::max(array.bytes, kLeastBytes) : 0;
}

}  // namespace

/// Ends the communications that may still use an array's plans or memory.
void Arrays::quiesce(const Array& array) {
  const std::lock_guard working(workers_.memory.gate);
  collectives_.asyncs.finishAll(array.addresses());
  workers_.memory.shadows.finish();
}

/// A page lies nearest to the core that touches it first, so each worker touches the rows of its likely
/// share.
void Arrays::placePages(const Array& array) {
  constexpr Index kLeastShare = 1 << 20;
  std::optional<CpuPool>& cpus = workers_.cpus;
  if (!array.pages || !cpus || cpus->workers() == 1 || array.bytes < kLeastShare * cpus->workers()) return;
  cpus->run(cpus->workers(), [&](int worker) { array.pages->touch(worker, cpus->workers()); });
}

void Arrays::enrol(Array& array) {
  placePages(array);
  const Interval bytes = addressesOf(array.data, array.bytes + 1);
  forgetIn(bytes);
  allocated_[bytes.begin] = &array;
  const xmp_rt_label& label = *array.label;
  if (checker_) checker_->shadows.track(label, array.layout, array.elementBytes, array.addresses());
  auto& regions = collectives_.regions;
  if (!regions) return;
  const std::lock_guard working(workers_.memory.gate);
  workers_.memory.residency.expose(&array, array.addresses(), XMP_RT_WRITE);
  array.key = regions->expose(
      std::hash<std::string>()(fmt::format("{}:{}:{}", label.site.file, label.site.line, label.name)),
      array.addresses());
}

void Arrays::retire(Array* array) {
  const std::lock_guard working(workers_.memory.gate);
  quiesce(*array);
  workers_.memory.residency.exposed.erase(array);
  allocated_.erase(array->addresses().begin);
  if (auto& regions = collectives_.regions) regions->withdraw(array->key);
  if (checker_) checker_->shadows.forget(array->addresses());
  if (array->pages)
    workers_.memory.residency.release(addressesOf(array->data, array->bytes + array->ghostRoom));
  delete array;
}

Array* Arrays::allocationAt(const xmp_rt_site* site, const Array& view, Index address) {
  requireFixed(site, *view.with);
  if (at(address) == nullptr) return nullptr;
  Array& array = *at(address);
  if (array.layout.axes.size() != view.layout.axes.size() || array.elementBytes != view.elementBytes)
    return nullptr;
  const size_t rank = view.layout.axes.size();
  const bool agrees =
      std::equal(view.lower, view.lower + rank, array.lower) &&
      std::equal(view.extent + 1, view.extent + rank, array.extent + 1) &&
      (view.extent[0] <= array.extent[0] || view.layout.axes[0].extent > array.layout.axes[0].extent);
  if (!agrees && array.bytes != 0 && view.bytes != 0)
    fail(site, "'{}' points to '{}', which has another alignment, distribution or shadow", view.label->name,
         array.label->name);
  return &array;
}

Array::Array(Descriptors& all, const xmp_rt_site* made, const xmp_rt_label* name, const xmp_rt_space* space,
             ArrayLayout mapping, Index element)
    : xmp_rt_array{},
      Described(all),
      site(made),
      with(space),
      layout(std::move(mapping)),
      elementBytes(element) {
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

void* Array::describe(Index address, int elementType) {
  type = static_cast<xmp_rt_type>(elementType);
  if (address != 0) described = address;
  return static_cast<Described*>(this);
}

const Array* Arrays::described(void* descriptor) {
  auto* array = descriptors_.find<Array>(descriptor);
  if (array == nullptr || !array->isView) return array;
  if (array->described == 0 || !array->with->isFixed) return nullptr;
  Array* bound = bind(array->site, *array, array->described);
  bound->type = array->type;
  return bound;
}

const Array* Arrays::argument(void* descriptor) {
  const Array* array = described(descriptor);
  for (int axis = 0; array != nullptr && axis < std::ssize(array->layout.axes); ++axis)
    if (array->layout.isGathered(axis))
      fail(array->site,
           "array procedures and I/O do not yet support an array with a full shadow in a cyclic dimension");
  return array;
}

Array* Arrays::at(Index address) const {
  const auto found = allocated_.find(address);
  return found != allocated_.end() ? found->second : nullptr;
}

bool Arrays::holds(Index address) const {
  const auto next = allocated_.upper_bound(address);
  return next != allocated_.begin() && std::prev(next)->second->addresses().contains(address);
}

const Array* Arrays::overrunAt(Index address) const {
  const auto next = allocated_.upper_bound(address);
  for (const auto each : {next, next != allocated_.begin() ? std::prev(next) : next}) {
    const Array* array = each != allocated_.end() ? each->second : nullptr;
    if (array != nullptr && array->pages && array->pages->mapped().contains(address) &&
        !array->addresses().contains(address))
      return array;
  }
  return nullptr;
}

void Arrays::placeAllPages() {
  for (const auto& [address, array] : allocated_) placePages(*array);
}

void Arrays::forgetIn(Interval bytes) {
  std::vector<Array*> dead;
  auto at = allocated_.lower_bound(bytes.begin);
  if (at != allocated_.begin() && std::prev(at)->second->addresses().overlaps(bytes)) --at;
  for (; at != allocated_.end() && at->first < bytes.end; ++at) dead.push_back(at->second);
  for (Array* array : dead) retire(array);
}

void Arrays::align(const xmp_rt_site* site, const xmp_rt_label* label, xmp_rt_array** home,
                   const xmp_rt_space* with, Index elementBytes, std::span<const xmp_rt_alignment> axes) {
  requireDeclared(site, with);
  requireFixed(site, *with);
  ArrayLayout layout = layoutOf(site, *with, axes);
  requireWithinTemplate(site, layout);
  if (auto* array = static_cast<Array*>(*home)) {
    if (array->layout != layout)
      fail(site, "this array is already mapped differently, by another file or an earlier call");
    array->with = with;
    return;
  }
  auto* array = new Array(descriptors_, site, label, with, std::move(layout), elementBytes);
  array->settle(nullptr);
  array->ghostRoom = ghostRoomFor(*array, checker_.has_value());
  array->pages = std::make_unique<Pages>(site, array->bytes, array->ghostRoom);
  array->settle(array->pages->data());
  enrol(*array);
  *home = array;
}

Array* Arrays::makeView(const xmp_rt_site* site, const xmp_rt_label* label, const xmp_rt_space* with,
                        Index elementBytes, std::span<const xmp_rt_alignment> axes) {
  requireDeclared(site, with);
  auto* view = new Array(descriptors_, site, label, with, layoutOf(site, *with, axes), elementBytes);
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
  return view;
}

Array* Arrays::bind(const xmp_rt_site* site, Array& self, Index address) {
  Array* known = allocationAt(site, self, address);
  if (known == nullptr &&
      ((address == 0 && self.bytes != 0) || (!self.hasExtent && self.layout.axes[0].templateAxis < 0)))
    fail(site, "'{}' does not point to a distributed array; allocate one with xmp_malloc", self.label->name);
  const Index rows = (known != nullptr && !self.hasExtent ? *known : self).layout.axes[0].extent;
  ArrayLayout layout = self.withExtent(rows);
  if (known != nullptr && known->layout == layout) return known;
  std::unique_ptr<Array>& bound = self.bindings[{address, rows}];
  if (!bound) {
    bound = std::make_unique<Array>(descriptors_, site, self.label, self.with, std::move(layout),
                                    self.elementBytes);
    bound->settle(pointerTo(address));
  }
  bound->ghostRoom = known != nullptr && known->bytes == bound->bytes ? known->ghostRoom : 0;
  bound->key = known != nullptr ? known->key : 0;
  return bound.get();
}

void Arrays::free(Array* self) {
  if (!self->isView) return retire(self);
  for (const auto& [place, bound] : self->bindings) quiesce(*bound);
  self->with->whenFixed.erase(self);
  delete self;
}

void* Arrays::allocate(Array* view, size_t size) {
  requireFixed(view->site, *view->with);
  if (size >= XMP_RT_FAR) fail(view->site, "xmp_malloc is given the size {}", static_cast<Index>(size));
  auto* array = new Array(descriptors_, view->site, view->label, nullptr,
                          view->withExtent(static_cast<Index>(size)), view->elementBytes);
  requireWithinTemplate(view->site, array->layout);
  array->settle(nullptr);
  array->ghostRoom = ghostRoomFor(*array, checker_.has_value());
  array->settle(std::calloc(array->bytes + array->ghostRoom + 1, 1));
  if (array->data == nullptr) fail(view->site, "cannot allocate {} bytes for this array", array->bytes);
  blocks::handOver(array->data);
  enrol(*array);
  view->described = array->addresses().begin;
  return array->data;
}

Array& Arrays::wrapOrdinary(const xmp_rt_label* label, Index address, Index elementBytes,
                            std::span<const Index> extents, const NodeSet& executing) {
  constexpr size_t kMostArguments = 2 + XMP_RT_MAX_RANK;
  if (extents.size() > XMP_RT_MAX_RANK) fail(&label->site, "'{}' has too many dimensions", label->name);
  ArrayLayout layout{{{}, {{executing.size()}}}, {}};
  layout.with.grid.seat(executing.ranks());
  for (const Index extent : extents) layout.axes.push_back({extent, -1, 0, {}});
  if (ordinary_.size() == kMostArguments) ordinary_.pop_front();
  Array& array = ordinary_.emplace_back(descriptors_, &label->site, label, nullptr, layout, elementBytes);
  array.settle(pointerTo(address));
  return array;
}

const Array& Arrays::seenThrough(const Array& view, Index address) const {
  const Array* known = at(address);
  return known != nullptr && known->layout.axes.size() == view.layout.axes.size() ? *known : view;
}

}  // namespace xmp
