#include "check/access.h"

#include "base/messages.h"
#include "comm/world.h"

namespace xmp {
namespace {

[[noreturn]] void refuseOutOfBounds(const Access& access, Index subscript, Index extent) {
  access.refuse(
      fmt::format(", which is out of bounds: the subscript {} is not from 0 to {}", subscript, extent - 1));
}

}  // namespace

std::string Access::element() const {
  std::string text;
  const Index* next = subscripts.data();
  for (const char letter : std::string_view(probe->spelling))
    text += letter == '@' ? std::to_string(*next++) : std::string(1, letter);
  return text;
}

void Access::refuse(const std::string& complaint) const {
  const char* verb = is(XMP_RT_WRITES) ? "writes" : is(XMP_RT_READS) ? "reads" : "uses";
  fail(&probe->site, "rank {} {} {}{}", world::rank(), verb, element(), complaint);
}

void requireInBounds(const Access& access, const Index* extents) {
  for (int at = 0; at < access.probe->subscripts; ++at)
    if (extents[at] >= 0 && !Interval{0, extents[at]}.contains(access.subscripts[at]))
      refuseOutOfBounds(access, access.subscripts[at], extents[at]);
}

void requireStored(const Access& access, const Index* extents, const ArrayLayout& layout, bool hasExtent) {
  const int rank = world::rank();
  for (int axis = 0; axis < std::ssize(layout.axes); ++axis) {
    const auto& [extent, along, offset, shadow] = layout.axes[axis];
    if (axis == 0 && !hasExtent && along < 0) continue;
    const Index index = access.subscripts[access.probe->first_aligned + axis];
    if (!Interval{0, extent}.widen(shadow.below, shadow.above).contains(index))
      refuseOutOfBounds(access, index, extent);
    const Interval stored = layout.reach(axis, rank, {shadow.below, shadow.above, true, shadow.full});
    const bool wraps = extents[access.probe->first_aligned + axis] == XMP_RT_MAY_WRAP &&
                       (stored.contains(index - extent) || stored.contains(index + extent));
    const bool isOwnTurn = !layout.isCyclic(axis) ||
                           layout.storedIndex(axis, rank, index + 1) > layout.storedIndex(axis, rank, index);
    if (wraps || (isOwnTurn && stored.contains(layout.storedIndex(axis, rank, index)))) continue;
    const Interval owned = layout.owned(axis, rank);
    access.refuse(", which it does not own" +
                  (layout.isCyclic(axis) ? ""
                   : owned.empty()
                       ? ": it has no part of that array"
                       : fmt::format(": of dimension {}, it has {} to {}{}", axis + 1, owned.begin,
                                     owned.end - 1, stored != owned ? ", and a shadow" : "")));
  }
}

size_t hashOf(Interval bytes) {
  return std::hash<std::string_view>()({pointerTo(bytes.begin), static_cast<size_t>(bytes.size())});
}

}  // namespace xmp
