#include "host/gmove.h"

namespace xmp {
namespace {

struct Side {
  std::string text;  ///< The initialiser of an xmp_rt_section.
  clang::QualType element;
  long sections = 0;
};

Side sideOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Reference& reference) {
  const clang::VarDecl* variable = variableOf(placed[reference.name]);
  const Location where = reference.name.where();
  const std::string& name = reference.text();
  if (variable == nullptr || reference.parenthesised)
    throw UserError{where, "expected a variable, an element or a section"};
  const clang::QualType type = placed[reference.name]->getType();
  const bool isFollowed = type->isPointerType() && !reference.subscripts.empty();
  const clang::QualType whole = isFollowed ? type->getPointeeType() : type;
  const size_t rank = extentsOf(unit.context, whole).size() + (isFollowed ? 1 : 0);
  std::vector<Subscript> subscripts = reference.subscripts;
  if (subscripts.empty()) subscripts.resize(rank, {.where = where, .isRange = true});
  if (subscripts.size() != rank)
    throw UserError{where,
                    fmt::format("expected a subscript for each of the {} dimensions of '{}'", rank, name)};

  const DistributedArray* array = mapping.find(variable);
  Side side{"", unit.context.getBaseElementType(whole)};
  std::vector<std::string> axes;
  for (const auto& [axis, subscript] : llvm::enumerate(subscripts)) {
    const bool isEndless = axis == 0 && (isFollowed || type->isIncompleteArrayType());
    if (subscript.isStar || (isEndless && subscript.isRange && !subscript.second))
      throw UserError{subscript.where, "expected a section with a length, such as '0:n'"};
    const auto text = [&](const std::optional<Expression>& part, const char* otherwise) {
      return part ? unit.integerText(placed, *part) : otherwise;
    };
    axes.push_back(fmt::format(
        "{{{}, {:d}, {}, {}, {}}}", isEndless || array != nullptr ? "-1" : extentText(name, axis),
        subscript.isRange, text(subscript.first, "0"),
        text(subscript.second, subscript.isRange ? "XMP_RT_ABSENT" : "1"), text(subscript.step, "1")));
    side.sections += subscript.isRange ? 1 : 0;
  }
  side.text = fmt::format("{{{}, {}, {}, {}, {{{}}}}}", array != nullptr ? array->descriptor : "0",
                          array != nullptr ? "0" : (isFollowed ? "" : "&") + name, unit.labelOf(variable),
                          rank, axes.empty() ? "{0, 0, 0, 0, 0}" : fmt::format("{}", fmt::join(axes, ", ")));
  return side;
}

}  // namespace

std::string gmoveText(Unit& unit, const Mapping& mapping, const Placed& placed) {
  const std::vector<Reference>& sides = placed.directive.objects;
  const Side to = sideOf(unit, mapping, placed, sides[0]);
  const Side from = sideOf(unit, mapping, placed, sides[1]);
  const Location where = sides[1].name.where();
  if (to.element.isConstQualified())
    throw UserError{sides[0].name.where(), fmt::format("'{}' is const", sides[0].text())};
  if (!unit.context.hasSameUnqualifiedType(to.element, from.element))
    throw unsupported(where, "a gmove between different types");
  if (from.sections != 0 && from.sections != to.sections)
    throw UserError{
        where, fmt::format("this side has {} sections, but the other has {}", from.sections, to.sections)};
  return fmt::format("xmp_rt_gmove({}, &(const xmp_rt_section){}, &(const xmp_rt_section){}, {});",
                     unit.siteOf(placed), to.text, from.text,
                     unit.context.getTypeSizeInChars(to.element).getQuantity());
}

}  // namespace xmp
