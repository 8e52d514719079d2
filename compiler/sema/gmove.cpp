#include "sema/gmove.h"
#include "frontend/standard_types.h"

namespace xmp {
namespace {

/// Of a side's sections. One that is not a constant is absent.
using Lengths = std::vector<std::optional<long>>;

std::optional<long> lengthOf(const CheckedSubscript& section, std::optional<long> extent) {
  if (section.second) return section.second->constant;
  const auto first = section.first ? section.first->constant : 0;
  const auto step = section.step ? section.step->constant : 1;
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

MovedSection sideOf(const Mapping& mapping, const Placed& placed, const Reference& reference,
                    Lengths& lengths) {
  const clang::Expr* object = placed[reference.name];
  const Location where = reference.name.where();
  if (!object->isLValue() || object->refersToBitField() || declarationOf(object) == nullptr)
    throw UserError{where, "expected a variable, an element or a section"};
  if (mapping.isUsedIn(object))
    throw unsupported(where, "a member of a distributed array's element in a gmove");
  MovedSection side{placed.operand(reference.name), mapping.find(object)};
  const clang::QualType type = object->getType();
  const std::optional<Container> container = containerOf(type);
  side.isFollowed =
      container || (type->isPointerType() && (side.array != nullptr || !reference.subscripts.empty()));
  const clang::QualType whole = container         ? container->element
                                : side.isFollowed ? type->getPointeeType()
                                                  : type;
  side.element = placed.context.getBaseElementType(whole);
  Lengths extents = extentsOf(placed.context, whole);
  if (side.isFollowed) extents.insert(extents.begin(), std::nullopt);
  const size_t rank = extents.size();
  if (placed.isShared || (side.array != nullptr && side.array->hasVariableExtent)) extents = Lengths(rank);
  std::vector<Subscript> subscripts = reference.subscripts;
  if (subscripts.empty()) subscripts.resize(rank, {.where = where, .isRange = true});
  if (subscripts.size() != rank)
    throw UserError{where, fmt::format("expected a subscript for each of the {} dimensions of '{}'", rank,
                                       side.object.text)};
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(object));
  const auto* declared =
      parameter != nullptr ? placed.context.getAsConstantArrayType(parameter->getOriginalType()) : nullptr;
  for (const auto& [axis, subscript] : llvm::enumerate(subscripts)) {
    const bool needsRows = axis == 0 && subscript.isRange && !subscript.second;
    if (needsRows && declared != nullptr) side.declaredRows = declared->getSExtSize();
    const bool lacksRows = side.array == nullptr && !container && declared == nullptr &&
                           (side.isFollowed || type->isIncompleteArrayType());
    if (subscript.isStar || (needsRows && lacksRows))
      throw UserError{subscript.where, "expected a section with a length, such as '0:n'"};
    side.subscripts.push_back(checked(placed, subscript));
    if (subscript.isRange) lengths.push_back(lengthOf(side.subscripts.back(), extents[axis]));
  }
  return side;
}

}  // namespace

Gmove gmoveOf(const Mapping& mapping, const Placed& placed) {
  const Directive& directive = placed.directive;
  Lengths toLengths;
  Lengths fromLengths;
  const MovedSection to = sideOf(mapping, placed, directive.objects[0], toLengths);
  const Operand source = placed.operand(directive.value ? *directive.value : directive.objects[1].name);
  if (directive.value && mapping.isUsedIn(source.expr))
    throw UserError{source.where, "a gmove copies a distributed array without computing"};
  const bool isValue = directive.value || (directive.objects[1].subscripts.empty() &&
                                           source.expr->getType()->isArithmeticType() &&
                                           to.element->isArithmeticType() && !mapping.isUsedIn(source.expr));
  const MovedSection from = isValue ? MovedSection{source, nullptr, to.element}
                                    : sideOf(mapping, placed, directive.objects[1], fromLengths);
  const Location where = directive.objects.back().name.where();
  if (to.element.isConstQualified())
    throw UserError{to.object.where, fmt::format("'{}' is const", directive.objects[0].text())};
  if (!placed.context.hasSameUnqualifiedType(to.element, from.element))
    throw unsupported(where, "a gmove between different types");
  if (!to.element.isTriviallyCopyableType(placed.context))
    throw UserError{where, "these elements cannot be copied as bytes"};
  if (!fromLengths.empty() && !mayPair(toLengths, fromLengths))
    throw UserError{where, fmt::format("this side has the shape {}, but the other has the shape {}",
                                       shapeText(fromLengths), shapeText(toLengths))};
  return {to, from, isValue};
}

}  // namespace xmp
