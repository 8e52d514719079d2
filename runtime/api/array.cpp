// Distributed arrays: their memory and their shadows.
#include <fmt/core.h>
#include <sys/mman.h>

#include "api/process.h"
#include "api/space.h"
#include "comm/halo_exchange.h"
#include "comm/world.h"
#include "core/messages.h"

using namespace xmp;

namespace {

/// Zeroed pages, each placed by whoever touches it first.
class Pages {
 public:
  Pages(const xmp_rt_site* site, Index bytes)
      : skew_(nextSkew()),
        bytes_(skew_ + bytes + 1),
        start_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) fail(site, fmt::format("cannot allocate {} bytes for this array", bytes));
    madvise(start_, bytes_, MADV_HUGEPAGE);
  }
  ~Pages() { munmap(start_, bytes_); }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  char* data() const { return static_cast<char*>(start_) + skew_; }

 private:
  /// Arrays that start at the same place in a page compete for the same cache sets.
  static Index nextSkew() {
    static Index made = 0;
    return made++ * 5 % 16 * 256;
  }

  Index skew_;
  size_t bytes_;
  void* start_;
};

struct Array : xmp_rt_array {
  ArrayLayout layout;
  Index elementBytes = 0;
  std::unique_ptr<Pages> pages;
  std::map<std::pair<std::vector<Width>, bool>, HaloExchange> exchanges;
};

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

void xmp_rt_align(const xmp_rt_site* site, xmp_rt_array** home, const xmp_rt_space* with,
                  xmp_rt_index element_bytes, int rank, const xmp_rt_alignment* axes) {
  ArrayLayout layout{*with, {}};
  for (const auto& axis : std::span(axes, rank)) layout.axes.push_back(checkedAxis(site, *with, axis));
  if (*home != nullptr) {
    if (static_cast<Array*>(*home)->layout != layout)
      fail(site, "this array is already mapped differently, by another file or an earlier call");
    return;
  }
  auto* array = new Array{};
  array->layout = std::move(layout);
  const Box stored = array->layout.stored(world::rank());
  array->bytes = array->elementBytes = element_bytes;
  Index skipped = 0;
  for (int axis = 0; axis < rank; ++axis) {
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
  if (Residency* residency = Process::get().residency())
    residency->discard(addressesOf((*array)->data, (*array)->bytes));
  delete static_cast<Array*>(*array);
}

void xmp_rt_reflect(const xmp_rt_site* site, xmp_rt_array* array, const xmp_rt_width* widths,
                    int orthogonal) {
  Process& process = Process::at(site);
  if (&process.executing.nodes() != &NodeSet::everyone())
    fail(site, "a reflect needs every node, but this one is inside a task or a loop iteration");
  auto& self = static_cast<Array&>(*array);
  std::pair<std::vector<Width>, bool> key{{}, orthogonal != 0};
  for (const auto& axis : self.layout.axes)
    key.first.push_back(widths == nullptr ? axis.shadow : checkedWidth(site, axis.shadow, *widths++));
  if (!self.exchanges.contains(key))
    self.exchanges.try_emplace(key, planHalo(self.layout, key.first, key.second, world::rank()),
                               self.layout.stored(world::rank()), self.data, self.elementBytes);
  HaloExchange& exchange = self.exchanges.at(key);
  for (const Interval bytes : exchange.sent()) process.useOnHost(bytes, false);
  for (const Interval bytes : exchange.received()) process.useOnHost(bytes, true);
  exchange.run();
}
