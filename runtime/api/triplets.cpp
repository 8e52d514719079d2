// The checks of assignments to array sections.
#include <fmt/core.h>

#include "api/array.h"
#include "core/messages.h"

using namespace xmp;

xmp_rt_triplet xmp_rt_array_triplet(const char* file, int line, xmp_rt_index extent, xmp_rt_index first,
                                    xmp_rt_index count, xmp_rt_index step) {
  const xmp_rt_site site{file, line};
  if (step == 0) fail(&site, "a section's step is 0");
  if (count == XMP_RT_ABSENT) count = xmp_rt_trips(first, step > 0 ? extent - 1 : 0, step);
  const Interval whole{extent < 0 ? -XMP_RT_FAR : 0, extent < 0 ? XMP_RT_FAR : extent};
  if (count < 0 || (count > 0 && !(whole.contains(first) && whole.contains(first + ((count - 1) * step)))))
    fail(&site, fmt::format("the subscript {}:{}:{} is outside its dimension{}", first, count, step,
                            extent < 0 ? "" : fmt::format(" of {}", extent)));
  return {first, count, step};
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
  const xmp_rt_site site{file, line};
  if (count != other)
    fail(&site, fmt::format("sections of {} and of {} elements cannot be paired", count, other));
}

void* xmp_rt_temporary(const char* file, int line, xmp_rt_index bytes) {
  const xmp_rt_site site{file, line};
  void* room = std::malloc(bytes + 1);
  if (room == nullptr) fail(&site, fmt::format("cannot allocate {} bytes for this assignment", bytes));
  return room;
}
