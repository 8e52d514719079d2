#include "host/gmove.h"

#include "frontend/standard_types.h"
#include "host/arrays.h"
#include "host/operands.h"

namespace xmp {
namespace {

/// Of a side's sections. One that is not a constant is absent.
using Lengths = std::vector<std::optional<long>>;

struct Side {
  std::string text;  ///< The initialiser of an xmp_rt_section.
  clang::QualType element;
  std::string elementText;
  Lengths lengths{};
};

constexpr const char* kNoAxes = "{{0, 0, 0, 0, 0}}";

std::optional<long> lengthOf(const Unit& unit, const Placed& placed, const Subscript& section,
                             std::optional<long> extent) {
  if (section.second) return unit.integerValue(placed, *section.second);
  const auto first = section.first ? unit.integerValue(placed, *section.first) : 0;
  const auto step = section.step ? unit.integerValue(placed, *section.step) : 1;
  if (!extent || !first || step.value_or(0) == 0) return std::nullopt;
  return xmp_rt_trips(*first, *step > 0 ? *extent - 1 : 0, *step);
}

/// Whether some values of the unknown lengths let the sections pair up. One of one element needs no partner.
bool mayPair(llvm::ArrayRef<std::optional<long>> one, llvm::ArrayRef<std::optional<long>> other) {
  const auto canStandAlone = [](auto lengths) { return !lengths.empty() && lengths[0].value_or(1) == 1; };
  if (one.empty() && other.empty()) return true;
  return (!one.empty() && !other.empty() && (!one[0] || !other[0] || one[0] == other[0]) &&
          mayPair(one.drop_front(), other.drop_front())) ||
         (canStandAlone(one) && mayPair(one.drop_front(), other)) ||
         (canStandAlone(other) && mayPair(one, other.drop_front()));
}

std::string shapeText(const Lengths& lengths) {
  std::string text;
  for (const std::optional<long>& length : lengths) text += length ? fmt::format("[{}]", *length) : "[?]";
  return text.empty() ? "of one element" : text;
}

Side sideOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Reference& reference) {
  const clang::Expr* object = placed[reference.name];
  const Location where = reference.name.where();
  const std::string name = unit.text(placed, reference.name);
  const DistributedArray* array = mapping.find(object);
  if (!object->isLValue() || object->refersToBitField() || declarationOf(object) == nullptr)
    throw UserError{where, "expected a variable, an element or a section"};
  if (unit.editedOperands.contains(object))
    throw unsupported(where, "a member of a distributed array's element in a gmove");
  const clang::QualType type = object->getType();
  const std::optional<Container> container = containerOf(type);
  const bool isFollowed =
      container || (type->isPointerType() && (array != nullptr || !reference.subscripts.empty()));
  const clang::QualType whole = container ? container->element : isFollowed ? type->getPointeeType() : type;
  Lengths extents = extentsOf(unit.context, whole);
  if (isFollowed) extents.insert(extents.begin(), std::nullopt);
  const size_t rank = extents.size();
  if (unit.isShared(placed.function) || (array != nullptr && array->hasVariableExtent))
    extents = Lengths(rank);
  std::vector<Subscript> subscripts = reference.subscripts;
  if (subscripts.empty()) subscripts.resize(rank, {.where = where, .isRange = true});
  if (subscripts.size() != rank)
    throw UserError{where,
                    fmt::format("expected a subscript for each of the {} dimensions of '{}'", rank, name)};

  Side side{"", unit.context.getBaseElementType(whole),
            array != nullptr ? elementText(unit, placed, *array, reference.name) : firstElement(name, rank)};
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(object));
  const auto* declared =
      parameter != nullptr ? unit.context.getAsConstantArrayType(parameter->getOriginalType()) : nullptr;
  std::vector<std::string> axes;
  for (const auto& [axis, subscript] : llvm::enumerate(subscripts)) {
    const bool isOpenEnded = subscript.isRange && !subscript.second;
    std::string extent = array != nullptr || (axis == 0 && (isFollowed || type->isIncompleteArrayType()))
                             ? "-1"
                             : extentText(name, axis);
    if (axis == 0 && container) extent = "(long)" + name + ".size()";
    if (axis == 0 && declared != nullptr && isOpenEnded) extent = std::to_string(declared->getSExtSize());
    if (subscript.isStar || (array == nullptr && extent == "-1" && isOpenEnded))
      throw UserError{subscript.where, "expected a section with a length, such as '0:n'"};
    const auto text = [&](const std::optional<Expression>& part, const char* otherwise) {
      return part ? unit.integerText(placed, *part) : otherwise;
    };
    axes.push_back(fmt::format(
        "{{{}, {:d}, {}, {}, {}}}", extent, subscript.isRange, text(subscript.first, "0"),
        text(subscript.second, subscript.isRange ? "XMP_RT_ABSENT" : "1"), text(subscript.step, "1")));
    if (subscript.isRange) side.lengths.push_back(lengthOf(unit, placed, subscript, extents[axis]));
  }
  side.text = fmt::format("{{{}, {}, {}, {}, {}}}",
                          array != nullptr ? arrayText(unit, placed, *array, reference.name) : "0",
                          array != nullptr ? "0"
                          : container      ? name + ".data()"
                                           : (isFollowed ? "" : "&") + name,
                          unit.labelOf(declarationOf(object)), rank,
                          axes.empty() ? kNoAxes : fmt::format("{{{}}}", fmt::join(axes, ", ")));
  return side;
}

/// A value that every node has, converted to the target's type.
Side valueOf(Unit& unit, const Side& to, const std::string& value) {
  const std::string type = "__typeof__(" + to.elementText + ")";
  return {fmt::format("{{0, {}, 0, 0, {}}}", unit.list(type, {fmt::format("({}){}", type, value)}), kNoAxes),
          to.element, ""};
}

Side sourceOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Side& to) {
  const Directive& directive = placed.directive;
  if (directive.value && unit.editedOperands.contains(placed[*directive.value]))
    throw UserError{directive.value->where(), "a gmove copies a distributed array without computing"};
  if (directive.value) return valueOf(unit, to, directive.value->text());
  const Reference& reference = directive.objects[1];
  const clang::Expr* object = placed[reference.name];
  const bool isNumber = reference.subscripts.empty() && object->getType()->isArithmeticType() &&
                        !unit.editedOperands.contains(object);
  return isNumber && to.element->isArithmeticType() ? valueOf(unit, to, reference.name.text())
                                                    : sideOf(unit, mapping, placed, reference);
}

}  // namespace

std::string gmoveText(Unit& unit, const Mapping& mapping, const Placed& placed) {
  const Directive& directive = placed.directive;
  const Side to = sideOf(unit, mapping, placed, directive.objects[0]);
  const Side from = sourceOf(unit, mapping, placed, to);
  const Location where = directive.objects.back().name.where();
  if (to.element.isConstQualified())
    throw UserError{directive.objects[0].name.where(),
                    fmt::format("'{}' is const", directive.objects[0].text())};
  if (!unit.context.hasSameUnqualifiedType(to.element, from.element))
    throw unsupported(where, "a gmove between different types");
  if (!to.element.isTriviallyCopyableType(unit.context))
    throw UserError{where, "these elements cannot be copied as bytes"};
  if (!from.lengths.empty() && !mayPair(to.lengths, from.lengths))
    throw UserError{where, fmt::format("this side has the shape {}, but the other has the shape {}",
                                       shapeText(from.lengths), shapeText(to.lengths))};
  if (directive.mode != XMP_RT_COLLECTIVE) unit.declare("const int xmp_rt_is_one_sided = 1;");
  constexpr std::array kModes{"COLLECTIVE", "IN", "OUT"};
  return fmt::format("xmp_rt_gmove({}, {}, {}, sizeof {}, XMP_RT_{}, {});", unit.siteOf(placed),
                     unit.list("xmp_rt_section", {to.text}), unit.list("xmp_rt_section", {from.text}),
                     to.elementText, kModes[directive.mode], asyncText(unit, placed));
}

}  // namespace xmp
