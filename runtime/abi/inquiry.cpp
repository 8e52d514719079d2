// The mapping inquiry routines of xmp.h.
#include <utility>

#include "abi/process.h"
#include "xmp.h"

using namespace xmp;

namespace {

using Answer = std::optional<Index>;
using Space = const xmp_rt_space;

int give(Answer answer, int* result) {
  const bool fits = answer && std::in_range<int>(*answer);
  *result = fits ? static_cast<int>(*answer) : 0;
  return fits ? 0 : -1;
}

int give(const Described* answer, xmp_desc_t* result) {
  *result = const_cast<Described*>(answer);
  return answer != nullptr ? 0 : -1;
}

Space* spaceOf(xmp_desc_t descriptor, bool isNodes) {
  Space* space = Process::described<xmp_rt_space>(descriptor);
  return space != nullptr && space->isNodes == isNodes ? space : nullptr;
}

Array* declaredArrayOf(xmp_desc_t descriptor) { return Process::described<Array>(descriptor); }

/// Only the main thread may bind a view.
const Array* describedArrayOf(xmp_desc_t descriptor) {
  const Array* array = declaredArrayOf(descriptor);
  if (array == nullptr || !array->isView) return array;
  return array->described != 0 ? Process::at(array->site).arrays.described(descriptor) : nullptr;
}

/// Turns a dimension in Fortran order from 1 into an axis in C order from 0, and back.
Index flipped(const Template& space, Index number) { return std::ssize(space.axes) - number; }

template <class Ask>
int askSpace(Space* space, int dim, int* result, Ask ask) {
  const bool exists = space != nullptr && dim >= 1 && dim <= std::ssize(space->axes);
  return give(exists ? Answer(ask(*space, static_cast<int>(flipped(*space, dim)))) : std::nullopt, result);
}

template <class Ask>
int askArray(const Array* array, int dim, int* result, Ask ask) {
  const bool exists = array != nullptr && dim >= 1 && dim <= std::ssize(array->layout.axes);
  return give(exists ? Answer(ask(array->layout, dim - 1)) : std::nullopt, result);
}

Answer provided(bool condition, Index value) { return condition ? Answer(value) : std::nullopt; }

Answer rankOf(Space* space) { return space != nullptr ? Answer(std::ssize(space->axes)) : std::nullopt; }

/// The global index of this node's first or last element.
Answer ownBound(const ArrayLayout& layout, int axis, bool isLast) {
  const Interval owned = layout.ownNumbers(axis, world::rank());
  const Index stored = isLast ? owned.end - 1 : owned.begin;
  return provided(!owned.empty(), layout.isCyclic(axis)
                                      ? xmp_rt_global(layout.cycleOf(axis, world::rank()), stored)
                                      : stored);
}

int askShadow(xmp_desc_t array, int dim, int* result, bool isAbove) {
  const Array* known = describedArrayOf(array);
  return askArray(known != nullptr ? known : declaredArrayOf(array), dim, result,
                  [&](const ArrayLayout& layout, int axis) -> Answer {
                    const Width& shadow = layout.axes[axis].shadow;
                    if (!shadow.full) return isAbove ? shadow.above : shadow.below;
                    if (known == nullptr) return std::nullopt;
                    const Interval owned = layout.owned(axis, world::rank());
                    return isAbove ? layout.axes[axis].extent - owned.end : owned.begin;
                  });
}

}  // namespace

int xmp_nodes_ndims(xmp_desc_t nodes, int* ndims) { return give(rankOf(spaceOf(nodes, true)), ndims); }

int xmpc_nodes_index(xmp_desc_t nodes, int dim, int* index) {
  return askSpace(spaceOf(nodes, true), dim, index, [](Space& space, int axis) {
    return provided(space.grid.holds(world::rank()), space.grid.coordinates(world::rank())[axis]);
  });
}

int xmp_nodes_index(xmp_desc_t nodes, int dim, int* index) {
  const int status = xmpc_nodes_index(nodes, dim, index);
  if (status == 0) ++*index;
  return status;
}

int xmp_nodes_size(xmp_desc_t nodes, int dim, int* size) {
  return askSpace(spaceOf(nodes, true), dim, size,
                  [](Space& space, int axis) { return space.grid.extents[axis]; });
}

int xmp_nodes_attr(xmp_desc_t nodes, int* attr) {
  Space* space = spaceOf(nodes, true);
  if (space == nullptr) return give(std::nullopt, attr);
  if (space->nodes != nullptr) return give(XMP_EQUIVALENCE_NODES, attr);
  return give(space->isExecutingSet ? XMP_EXECUTING_NODES : XMP_ENTIRE_NODES, attr);
}

int xmp_nodes_equiv(xmp_desc_t nodes, xmp_desc_t* from, int lower[], int upper[], int step[]) {
  Space* space = spaceOf(nodes, true);
  if (give(space != nullptr ? space->nodes : nullptr, from) != 0) return -1;
  for (auto section = space->sections.rbegin(); section != space->sections.rend(); ++section) {
    const auto& [range, stride, own, descending] = *section;
    give(descending ? range.end : range.begin + 1, lower++);
    give(descending ? range.begin + 1 : range.end, upper++);
    give(provided(!own, descending ? -stride : stride), step++);
  }
  return 0;
}

int xmp_template_fixed(xmp_desc_t layout, int* fixed) {
  return askSpace(spaceOf(layout, false), 1, fixed, [](Space& space, int) { return space.isFixed ? 1 : 0; });
}

int xmp_template_ndims(xmp_desc_t layout, int* ndims) { return give(rankOf(spaceOf(layout, false)), ndims); }

int xmp_template_lbound(xmp_desc_t layout, int dim, int* lbound) {
  return askSpace(spaceOf(layout, false), dim, lbound, [](Space& space, int axis) {
    return provided(space.hasBounds, space.axes[axis].range.begin);
  });
}

int xmp_template_ubound(xmp_desc_t layout, int dim, int* ubound) {
  return askSpace(spaceOf(layout, false), dim, ubound, [](Space& space, int axis) {
    return provided(space.hasBounds, space.axes[axis].range.end - 1);
  });
}

int xmp_dist_format(xmp_desc_t layout, int dim, int* format) {
  return askSpace(spaceOf(layout, false), dim, format, [](Space& space, int axis) {
    return XMP_NOT_DISTRIBUTED + (space.formats.empty() ? XMP_RT_WHOLE : space.formats[axis].kind);
  });
}

int xmp_dist_blocksize(xmp_desc_t layout, int dim, int* blocksize) {
  return askSpace(spaceOf(layout, false), dim, blocksize, [](Space& space, int axis) -> Answer {
    if (!space.isFixed) return std::nullopt;
    if (space.formats[axis].kind == XMP_RT_GBLOCK) return space.owned(axis, world::rank()).size();
    return space.axes[axis].ends.empty() ? space.blockSize(axis) : space.axes[axis].ends.front();
  });
}

int xmp_dist_gblockmap(xmp_desc_t layout, int dim, int map[]) {
  int nodes = 0;
  return askSpace(spaceOf(layout, false), dim, &nodes, [&](Space& space, int axis) -> Answer {
    if (!space.isFixed || space.formats[axis].kind != XMP_RT_GBLOCK) return std::nullopt;
    const std::vector<Index>& ends = space.axes[axis].ends;
    for (int node = 0; node < std::ssize(ends); ++node) give(space.block(axis, node).size(), &map[node]);
    return std::ssize(ends);
  });
}

int xmp_dist_nodes(xmp_desc_t layout, xmp_desc_t* nodes) {
  Space* space = spaceOf(layout, false);
  return give(space != nullptr ? space->nodes : nullptr, nodes);
}

int xmp_dist_axis(xmp_desc_t layout, int dim, int* axis) {
  return askSpace(spaceOf(layout, false), dim, axis, [](Space& space, int own) -> Answer {
    const auto isDistributed = [](const xmp_rt_format& format) { return format.kind != XMP_RT_WHOLE; };
    if (space.formats.empty() || !isDistributed(space.formats[own])) return std::nullopt;
    return std::count_if(space.formats.begin() + own, space.formats.end(), isDistributed);
  });
}

int xmp_align_axis(xmp_desc_t array, int dim, int* axis) {
  return askArray(declaredArrayOf(array), dim, axis, [](const ArrayLayout& layout, int own) {
    const int aligned = layout.axes[own].templateAxis;
    return provided(aligned >= 0, flipped(layout.with, aligned));
  });
}

int xmp_align_offset(xmp_desc_t array, int dim, int* offset) {
  return askArray(declaredArrayOf(array), dim, offset, [](const ArrayLayout& layout, int axis) {
    return provided(layout.axes[axis].templateAxis >= 0, layout.axes[axis].offset);
  });
}

int xmp_align_replicated(xmp_desc_t array, int template_dim, int* replicated) {
  const Array* self = declaredArrayOf(array);
  if (self == nullptr || template_dim < 1 || flipped(self->layout.with, template_dim) < 0)
    return give(std::nullopt, replicated);
  return give(1 - std::ranges::count(self->layout.axes, flipped(self->layout.with, template_dim),
                                     &ArrayLayout::Axis::templateAxis),
              replicated);
}

int xmp_align_template(xmp_desc_t array, xmp_desc_t* layout) {
  const Array* self = declaredArrayOf(array);
  return give(self != nullptr ? self->with : nullptr, layout);
}

int xmp_array_ndims(xmp_desc_t array, int* ndims) {
  return askArray(declaredArrayOf(array), 1, ndims,
                  [](const ArrayLayout& layout, int) { return std::ssize(layout.axes); });
}

int xmp_array_lshadow(xmp_desc_t array, int dim, int* lshadow) {
  return askShadow(array, dim, lshadow, false);
}
int xmp_array_ushadow(xmp_desc_t array, int dim, int* ushadow) {
  return askShadow(array, dim, ushadow, true);
}

int xmp_array_lbound(xmp_desc_t array, int dim, int* lbound) {
  return askArray(describedArrayOf(array), dim, lbound, [](const ArrayLayout&, int) { return 0; });
}

int xmp_array_ubound(xmp_desc_t array, int dim, int* ubound) {
  return askArray(describedArrayOf(array), dim, ubound,
                  [](const ArrayLayout& layout, int axis) { return layout.axes[axis].extent - 1; });
}

int xmp_array_gtol(xmp_desc_t array, int dim, int global, int* local) {
  return askArray(describedArrayOf(array), dim, local, [&](const ArrayLayout& layout, int axis) {
    const Interval stored = layout.stored(world::rank())[axis];
    const Index index = layout.storedIndex(axis, world::rank(), global);
    return provided(stored.contains(index) && layout.storedIndex(axis, world::rank(), global + 1L) > index,
                    index - stored.begin);
  });
}

int xmp_array_lsize(xmp_desc_t array, int dim, int* lsize) {
  return askArray(describedArrayOf(array), dim, lsize, [](const ArrayLayout& layout, int axis) {
    return layout.ownNumbers(axis, world::rank()).size();
  });
}

int xmp_array_laddr(xmp_desc_t array, void** laddr) {
  const Array* self = describedArrayOf(array);
  if (self == nullptr) return -1;
  XMP_RT_HOST(xmp_rt_host_array(self, XMP_RT_ANY, XMP_RT_WRITE));
  *laddr = self->data;
  return 0;
}

int xmp_array_lda(xmp_desc_t array, int* lda) {
  const Array* self = describedArrayOf(array);
  return askArray(self, 2, lda,
                  [&](const ArrayLayout& layout, int) { return self->extent[layout.axes.size() - 1]; });
}

int xmp_array_lbound_global(xmp_desc_t array, int dim, int* first) {
  return askArray(describedArrayOf(array), dim, first,
                  [](const ArrayLayout& layout, int axis) { return ownBound(layout, axis, false); });
}

int xmp_array_ubound_global(xmp_desc_t array, int dim, int* last) {
  return askArray(describedArrayOf(array), dim, last,
                  [](const ArrayLayout& layout, int axis) { return ownBound(layout, axis, true); });
}

int xmp_array_gcllbound(xmp_desc_t array, int dim) {
  int first = 0;
  xmp_array_lbound_global(array, dim, &first);
  return first;
}

int xmp_array_gclubound(xmp_desc_t array, int dim) {
  int last = 0;
  return xmp_array_ubound_global(array, dim, &last) == 0 ? last : -1;
}
