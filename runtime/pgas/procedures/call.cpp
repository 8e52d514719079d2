#include "pgas/procedures/call.h"

#include <fmt/format.h>

#include <numeric>

namespace xmp {

RoutineCall::RoutineCall(const xmp_rt_site* where, const char* routine, const NodeSet& executing,
                         Routines& shared)
    : site(where), nodes(executing), routine_(routine), shared_(shared) {
  shared.collectives.meet(site, nodes, routine);
  shared.workers.memory.shadows.finish();
}

void RoutineCall::refuse(const std::string& complaint) const { fail(site, "{}: {}", routine_, complaint); }

const Array& RoutineCall::array(void* descriptor, size_t rank) const {
  const Array* given = shared_.arrays.argument(descriptor);
  if (given == nullptr) refuse("expected a distributed array that has its memory, as 'xmp_desc_of(a)'");
  if (rank != 0 && given->layout.axes.size() != rank)
    refuse(fmt::format("'{}' needs {} dimension{}", given->label->name, rank, rank == 1 ? "" : "s"));
  if (given->layout.with.grid.hasSiblings || !isHeldWithin(wholeOf(*given), nodes))
    refuse(fmt::format("all nodes of '{}' must take part, and no others that have their own",
                       given->label->name));
  shared_.collectives.asyncs.finishAll(given->addresses());
  if (label_ == nullptr) label_ = given->label;
  return *given;
}

void RoutineCall::requireAlike(const Array& first, const Array& second) const {
  if (first.elementBytes != second.elementBytes || first.type != second.type)
    refuse(fmt::format("'{}' and '{}' differ in type", first.label->name, second.label->name));
}

void RoutineCall::requireShape(const Array& array, const std::vector<Index>& shape) const {
  if (shapeOf(array.layout) != shape)
    refuse(fmt::format("'{}' is [{}], but should be [{}]", array.label->name,
                       fmt::join(shapeOf(array.layout), "]["), fmt::join(shape, "][")));
}

ArrayLayout RoutineCall::blocks(const std::vector<Index>& shape, const std::vector<Index>& sizes) const {
  ArrayLayout layout{{{{{0, shape[0]}, 0}}, {{nodes.size()}}}, {}};
  layout.with.grid.seat(nodes.ranks());
  std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(layout.with.axes[0].ends));
  for (const Index extent : shape) layout.axes.push_back({extent, layout.axes.empty() ? 0 : -1, 0, {}});
  return layout;
}

void RoutineCall::forEachSlab(
    const std::vector<Slice>& section,
    const std::function<void(const std::vector<Slice>&, const ArrayLayout&)>& visit) const {
  if (std::ranges::count(section, 0, &Slice::count) != 0) return;
  const auto isLong = [&](const Slice& slice) { return 2 * slice.count >= nodes.size(); };
  const auto cut = std::ranges::any_of(section, isLong)
                       ? std::ranges::find_if(section, isLong)
                       : std::ranges::max_element(section, {}, &Slice::count);
  std::vector<Index> shape;
  Index slabs = 1;
  for (auto slice = section.begin(); slice != section.end(); ++slice)
    slice < cut ? void(slabs *= slice->count) : shape.push_back(slice->count);
  const ArrayLayout layout = blocks(shape);
  std::vector<Slice> part = section;
  for (Index slab = 0; slab < slabs; ++slab) {
    for (Index axis = cut - section.begin(), rest = slab; axis-- > 0; rest /= section[axis].count)
      part[axis] = {section[axis].at(rest % section[axis].count)};
    visit(part, layout);
  }
}

std::vector<Index> shapeOf(const ArrayLayout& layout) {
  std::vector<Index> shape;
  for (const ArrayLayout::Axis& axis : layout.axes) shape.push_back(axis.extent);
  return shape;
}

ArrayLayout withoutShadows(ArrayLayout layout) {
  for (ArrayLayout::Axis& axis : layout.axes) axis.shadow = {};
  return layout;
}

Scratch::Scratch(const RoutineCall& call, const ArrayLayout& mapping, Index bytesOfElement)
    : Operand(wholeOf(mapping, bytesOfElement, 0)), idle_(call.shared_.idlePages) {
  count_ = volumeOf(layout.stored(world::rank()));
  capacity_ = count_ * elementBytes;
  if (const auto idle = idle_.lower_bound(capacity_); idle != idle_.end()) {
    capacity_ = idle->first;
    pages_ = std::move(idle_.extract(idle).mapped());
  } else {
    idle_.clear();
    pages_ = std::make_unique<Pages>(call.site, capacity_);
  }
  address = addressesOf(pages_->data(), 0).begin;
}

Scratch::~Scratch() { idle_.emplace(capacity_, std::move(pages_)); }

}  // namespace xmp
