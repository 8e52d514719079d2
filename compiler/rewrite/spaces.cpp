#include "rewrite/spaces.h"
#include "frontend/standard_types.h"
#include "rewrite/operands.h"

namespace xmp {
namespace {

using namespace host;

/// Each dimension's lowest and highest index.
Typed<const long*> templateBoundsOf(const SpaceDeclaration& declared) {
  std::vector<Long> bounds;
  for (const CheckedSubscript& range : declared.shape) {
    const Long first = integerOf(range.first.value());
    const Long lower = range.second ? first : declared.parenthesised ? 1 : 0;
    const Long second = integerOr(range.second, first);
    bounds.insert(bounds.end(), {lower, declared.parenthesised ? second : lower + second - 1});
  }
  return list(bounds);
}

Typed<const xmp_rt_format*> formatsOf(const SpaceDeclaration& declared) {
  const std::array<Int, 4> kinds{RT(XMP_RT_WHOLE), RT(XMP_RT_BLOCK), RT(XMP_RT_CYCLIC), RT(XMP_RT_GBLOCK)};
  std::vector<Typed<xmp_rt_format>> formats;
  for (const auto& [kind, argument] : declared.layouts) {
    Long width = kind == Format::Kind::Gblock ? kAbsent : integerOr(argument, kAbsent);
    Code sizes = Long(0);
    if (kind == Format::Kind::Gblock && argument) {
      const clang::QualType type = argument->expr->getType();
      sizes = valueOf(*argument);
      if (type->isArrayType() && !type->isIncompleteType()) width = extentOf(sizes, 0);
      if (containerOf(type)) width = sizeOfContainer(std::exchange(sizes, dataOf(sizes)));
    }
    formats.push_back(record<xmp_rt_format>(MEMBER(kind) = kinds.at(static_cast<size_t>(kind)),
                                            MEMBER(width) = width, MEMBER(sizes) = Typed<const int*>(sizes)));
  }
  return list(formats);
}

}  // namespace

Code codeOf(const Placed& placed, const SpaceDeclaration& declared) {
  const Space& space = *declared.space;
  const auto variable = variableOf(space);
  const Site site = siteOf(placed);
  if (placed.directive.kind == Directive::Kind::Distribute)
    return RT(xmp_rt_distribute)(site, variable, formatsOf(declared), variableOf(*space.nodes));
  if (placed.directive.kind == Directive::Kind::TemplateFix)
    return RT(xmp_rt_template_fix)(site, variable, formatsOf(declared), templateBoundsOf(declared));
  std::vector<Long> extents;
  for (const CheckedSubscript& extent : declared.shape) extents.push_back(integerOr(extent.first, kAbsent));
  const auto made =
      space.isNodes ? RT(xmp_rt_nodes)(site, space.rank, list(extents), referenceTo(placed, declared.source))
                    : RT(xmp_rt_template)(site, space.rank, templateBoundsOf(declared));
  if (placed.function != nullptr) return declare(variable, made, {.cleanup = RT(xmp_rt_free_space)});
  const Code setting = assign(
      requiring(variable, declare(variable, {},
                                  {space.isSharedByFiles ? Traits::Linkage::Weak : Traits::Linkage::Static})),
      made);
  return space.isSharedByFiles ? ifThen(prefix("!", variable), setting) : setting;
}

}  // namespace xmp
