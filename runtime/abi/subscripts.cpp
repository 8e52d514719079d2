// The checks of subscripts and of array sections that generated code leaves to the runtime.
#include "abi/process.h"
#include "base/messages.h"

using namespace xmp;

namespace {

std::string heldText(const Array& array, int axis) {
  if (array.held[axis] == 0) return "it has no part of that array";
  if (array.layout.isCyclic(axis)) return "that index is dealt to another node";
  const Interval owned = array.layout.owned(axis, world::rank());
  return fmt::format("there it has {} to {}{}", owned.begin, owned.end - 1,
                     owned.size() != array.held[axis] ? ", and a shadow" : "");
}

}  // namespace

xmp_rt_index xmp_rt_held_elsewhere(const char* file, int line, const xmp_rt_array* array,
                                   xmp_rt_index address, int axis, int purpose, xmp_rt_index index) {
  const auto& named = static_cast<const Array&>(*array);
  const Array& self = named.isView ? Process::get().arrays.seenThrough(named, address) : named;
  const Interval stored = Interval{0, self.held[axis]}.shift(self.lower[axis]);
  const xmp_rt_site site{file, line};
  const auto refuse = [&](const std::string& reason) {
    fail(&site, "rank {} uses index {} of dimension {} of '{}', which it does not own: {}", world::rank(),
         index, axis + 1, named.label->name, reason);
  };
  const bool isCyclic = !stored.empty() && self.layout.isCyclic(axis);
  const Index slot = isCyclic ? xmp_rt_own(self.cycles[axis], index) : index;
  if (stored.contains(slot) && (!isCyclic || xmp_rt_global(self.cycles[axis], slot) == index)) return slot;

  const Index other = index < stored.begin ? index + self.whole[axis] : index - self.whole[axis];
  const bool wraps = !isCyclic && Interval{0, self.whole[axis]}.contains(index) && stored.contains(other);
  // A test may follow, as for a neighbour that is -1.
  if (purpose == XMP_RT_TO_LEND && !Interval{0, self.whole[axis]}.contains(index))
    return isCyclic ? slot : index;
  if (!wraps && purpose == XMP_RT_TO_LEND)
    refuse(heldText(self, axis) +
           "; the loop passes its address on, so copy the elements to a local array first");
  if (!wraps && purpose != XMP_RT_TO_ADDRESS) refuse(heldText(self, axis));
  if (wraps && purpose == XMP_RT_TO_READ && !self.isView && (self.wasPeriodic >> axis & 1U) == 0)
    refuse("a shadow could hold it, but no 'reflect' with 'width(/periodic/...)' has filled that");
  return wraps ? other : index;
}

void xmp_rt_strayed(const xmp_rt_site* site, const xmp_rt_label* label, int is_offset) {
  if (is_offset != 0)
    fail(site,
         "rank {} uses an element of '{}' that is further from the iteration's own than "
         "the shadow is wide",
         world::rank(), label->name);
  fail(site,
       "rank {} uses an element of '{}' that it does not own, and that no shadow holds; "
       "'xmpcc --check' tells which",
       world::rank(), label->name);
}

xmp_rt_triplet xmp_rt_array_triplet(const char* file, int line, xmp_rt_index extent, xmp_rt_index first,
                                    xmp_rt_index count, xmp_rt_index step) {
  const xmp_rt_site site{file, line};
  return tripletOf(&site, extent, first, count, step);
}

xmp_rt_triplet xmp_rt_space_triplet(const char* file, int line, void* space, int axis, xmp_rt_index first,
                                    xmp_rt_index last, xmp_rt_index count, xmp_rt_index step) {
  const xmp_rt_site site{file, line};
  xmp_rt_reference reference{static_cast<xmp_rt_space*>(static_cast<Described*>(space)), {}};
  reference.subscripts[axis] = {XMP_RT_RANGE, first, last, count, step};
  requireFixed(&site, *reference.space);
  const auto [range, stride, own, descending] = sectionOf(&site, reference, axis);
  return {descending ? range.end - 1 : range.begin, ceilDiv(range.size(), stride),
          descending ? -stride : stride};
}

xmp_rt_index xmp_rt_extent(xmp_rt_array* array, xmp_rt_index address, int axis) {
  const auto* self = static_cast<Array*>(array);
  return static_cast<Array*>(self->isView ? xmp_rt_bind(self->site, array, address) : array)
      ->layout.axes[axis]
      .extent;
}

void xmp_rt_require_conforming(const char* file, int line, xmp_rt_index count, xmp_rt_index other) {
  requireConforming({file, line}, count, other);
}

void* xmp_rt_temporary(const char* file, int line, xmp_rt_index bytes) {
  const xmp_rt_site site{file, line};
  void* room = std::malloc(bytes + 1);
  if (room == nullptr) fail(&site, "cannot allocate {} bytes for this assignment", bytes);
  return room;
}
