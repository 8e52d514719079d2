#include "rewrite/gmove.h"
#include "frontend/standard_types.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

using SectionAxis = std::remove_extent_t<decltype(xmp_rt_section::axes)>;

Typed<SectionAxis> axisOf(const Long& extent, const CheckedSubscript& subscript) {
  return record<SectionAxis>(MEMBER(extent) = extent, MEMBER(is_section) = subscript.isRange,
                             MEMBER(first) = integerOr(subscript.first, 0),
                             MEMBER(count) = integerOr(subscript.second, subscript.isRange ? kAbsent : 1),
                             MEMBER(step) = integerOr(subscript.step, 1));
}

Typed<const xmp_rt_section*> sectionOf(const Descriptor& array, const Code& data, const Label& label,
                                       std::vector<Typed<SectionAxis>> axes) {
  const size_t rank = axes.size();
  if (axes.empty()) axes.push_back(axisOf(0, {}));
  return pointerToTemporary(record<xmp_rt_section>(MEMBER(array) = array, MEMBER(data) = Pointer(data),
                                                   MEMBER(label) = label, MEMBER(rank) = rank,
                                                   MEMBER(axes) = axes));
}

Typed<const xmp_rt_section*> sectionOf(const Placed& placed, const MovedSection& side) {
  const Code name = valueOf(side.object);
  const clang::QualType type = side.object.expr->getType();
  std::vector<Typed<SectionAxis>> axes;
  for (const auto& [axis, subscript] : llvm::enumerate(side.subscripts)) {
    Long extent = side.array != nullptr || (axis == 0 && (side.isFollowed || type->isIncompleteArrayType()))
                      ? -1
                      : extentOf(name, axis);
    if (axis == 0 && containerOf(type)) extent = sizeOfContainer(name);
    if (axis == 0 && side.declaredRows) extent = *side.declaredRows;
    axes.push_back(axisOf(extent, subscript));
  }
  const Label label = host::labelOf(declarationOf(side.object.expr));
  if (side.array != nullptr)
    return sectionOf(boundDescriptorOf(*side.array, name, placed), Long(0), label, axes);
  return sectionOf(nullptr,
                   containerOf(type) ? dataOf(name)
                   : side.isFollowed ? name
                                     : address(name),
                   label, axes);
}

}  // namespace

Code codeOf(const Placed& placed, const Gmove& gmove) {
  const std::array<Int, 3> modes{RT(XMP_RT_COLLECTIVE), RT(XMP_RT_IN), RT(XMP_RT_OUT)};
  const Code element = elementOf(gmove.to.object, gmove.to.array, gmove.to.subscripts.size());
  const auto from =
      gmove.isValue
          ? sectionOf(nullptr, listOf(typeOf(element), {cast(typeOf(element), valueOf(gmove.from.object))}),
                      nullptr, {})
          : sectionOf(placed, gmove.from);
  return requiring(
      RT(xmp_rt_gmove)(siteOf(placed), sectionOf(placed, gmove.to), from, sizeOf(element),
                       modes.at(placed.directive.mode), asyncOf(placed)),
      placed.directive.mode != XMP_RT_COLLECTIVE ? declare(RT(xmp_rt_is_one_sided), 1, kConstant) : Code());
}

}  // namespace xmp
