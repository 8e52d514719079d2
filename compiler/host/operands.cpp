#include "host/operands.h"

#include "frontend/standard_types.h"
#include "host/arrays.h"
#include "kernel/reduction_ops.h"

namespace xmp {
namespace {

std::string subscriptText(Unit& unit, const Placed& placed, const Subscript& subscript, bool parenthesised,
                          bool isNodes) {
  const auto text = [&](const std::optional<Expression>& part, bool isPosition) {
    if (!part) return std::string("XMP_RT_ABSENT");
    return unit.integerText(placed, *part) + (isPosition && isNodes && parenthesised ? " - 1" : "");
  };
  const bool isLoop = placed.directive.isLoop();
  if (subscript.isStar || (isLoop && subscript.isWhole())) return "{XMP_RT_OWN, 0, 0, 0, 0}";
  if (subscript.index) return fmt::format("{{XMP_RT_INDEX, {}, 0, 0, 0}}", text(subscript.first, true));
  if (!subscript.isRange)
    return fmt::format("{{XMP_RT_RANGE, {}, XMP_RT_ABSENT, 1, 1}}", text(subscript.first, true));

  return fmt::format("{{XMP_RT_RANGE, {}, {}, {}, {}}}", text(subscript.first, true),
                     text(parenthesised ? subscript.second : std::nullopt, true),
                     text(parenthesised ? std::nullopt : subscript.second, false),
                     text(subscript.step, false));
}

/// Sections after the first must leave no gaps.
void requireWhole(const Unit& unit, const Placed& placed, const Subscript& section,
                  std::optional<long> extent) {
  const auto length = section.second ? unit.integerValue(placed, *section.second) : extent;
  if ((section.first && unit.integerValue(placed, *section.first) != 0) || (extent && length != extent))
    throw unsupported(section.where, "a section that is not contiguous");
}

Storage distributedStorage(Unit& unit, const Placed& placed, const DistributedArray& array,
                           const Item& item) {
  const std::string name = arrayText(unit, placed, array, item.object);
  Storage storage{name + "->data", name + "->bytes", array.element,
                  elementText(unit, placed, array, item.object)};
  if (item.sections.empty() || (!item.sections[0].second && !item.sections[0].first)) return storage;
  const Subscript& rows = item.sections[0];
  if (array.axes[0].isCyclic) throw unsupported(rows.where, "a section of a cyclic dimension here");
  const std::string start = rows.first ? unit.integerText(placed, *rows.first) : "0";
  const std::string rowBytes = fmt::format("({0}->bytes / {0}->extent[0])", name);
  const auto edge = [&](const std::string& row) {
    return fmt::format("xmp_rt_max(0, xmp_rt_min({1} - {0}->lower[0], {0}->extent[0])) * {2}", name, row,
                       rowBytes);
  };
  const std::string end =
      rows.second ? edge(start + " + " + unit.integerText(placed, *rows.second)) : storage.bytes;
  return {fmt::format("(char *){} + {}", storage.address, edge(start)), "(" + end + " - " + edge(start) + ")",
          storage.element, storage.elementText};
}

}  // namespace

const char* typeName(const clang::ASTContext& context, clang::QualType type) {
  const auto* complex = plainType(context, type)->getAs<clang::ComplexType>();
  const clang::QualType part = complex != nullptr ? complex->getElementType() : type;
  const int isComplex = complex != nullptr ? 1 : 0;
  if (context.hasSameUnqualifiedType(part, context.FloatTy))
    return std::array{"F32", "COMPLEX_F32"}[isComplex];
  if (context.hasSameUnqualifiedType(part, context.DoubleTy))
    return std::array{"F64", "COMPLEX_F64"}[isComplex];
  if (context.hasSameUnqualifiedType(part, context.LongDoubleTy))
    return std::array{"F80", "COMPLEX_F80"}[isComplex];
  if (type->isBooleanType()) return "BOOL";
  if (!type->isIntegralOrEnumerationType() || context.getTypeSize(type) > 64) return nullptr;
  constexpr std::array kIntegers{"I8", "U8", "I16", "U16", "I32", "U32", "I64", "U64"};
  return kIntegers[(2 * llvm::Log2_64(context.getTypeSize(type) / 8)) +
                   (type->isSignedIntegerOrEnumerationType() ? 0 : 1)];
}

std::string referenceText(Unit& unit, const Mapping& mapping, const Placed& placed,
                          const Reference& reference) {
  if (reference.isExecutingSet()) return "{0, {{0, 0, 0, 0, 0}}}";
  const Space& space = mapping.resolve(placed, reference);
  std::vector<Subscript> subscripts = reference.subscripts;
  subscripts.resize(space.rank, {.isRange = true});
  std::vector<std::string> texts(subscripts.size());
  llvm::transform(subscripts, texts.begin(), [&](const Subscript& each) {
    return subscriptText(unit, placed, each, reference.parenthesised, space.isNodes);
  });
  return fmt::format("{{{}, {{{}}}}}", space.variable, fmt::join(texts, ", "));
}

std::string nodesText(Unit& unit, const Mapping& mapping, const Placed& placed,
                      const std::optional<Reference>& reference) {
  return reference ? unit.list("xmp_rt_reference", {referenceText(unit, mapping, placed, *reference)}) : "0";
}

std::string asyncText(Unit& unit, const Placed& placed) {
  return placed.directive.asyncs.empty() ? "XMP_RT_ABSENT"
                                         : unit.integerText(placed, placed.directive.asyncs[0]);
}

std::string arrayText(Unit& unit, const Placed& placed, const DistributedArray& array,
                      const Expression& name) {
  return boundText(unit, array, unit.text(placed, name), unit.siteOf(placed));
}

std::string elementText(Unit& unit, const Placed& placed, const DistributedArray& array,
                        const Expression& name) {
  const std::string qualifier = spelled(std::span(name.tokens).first(name.tokens.size() - 1));
  return firstElement(array.isOwned() ? "(*" + qualifier + shapeName(array) + ")" : unit.text(placed, name),
                      array.axes.size());
}

Storage storageOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item) {
  const clang::Expr* object = placed[item.object];
  const std::string name = unit.text(placed, item.object);
  if (!object->isLValue() || object->refersToBitField() || object->getType()->isFunctionType())
    throw UserError{item.object.where(), fmt::format("'{}' is not a variable", name)};
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(object));
  const clang::QualType type =
      parameter != nullptr ? parameter->getOriginalType().getNonReferenceType() : object->getType();
  const std::optional<Container> container = containerOf(type);
  const bool isPointer = type->isPointerType() || container;
  clang::QualType element = container ? container->element : isPointer ? type->getPointeeType() : type;
  auto extents = extentsOf(unit.context, element);
  element = unit.context.getBaseElementType(element);
  if (isPointer) extents.insert(extents.begin(), std::nullopt);
  if (item.sections.size() > extents.size())
    throw UserError{item.sections[extents.size()].where, fmt::format("'{}' has no such dimension", name)};
  for (size_t axis = 1; axis < item.sections.size(); ++axis)
    requireWhole(unit, placed, item.sections[axis], extents[axis]);
  if (const DistributedArray* array = mapping.find(object))
    return distributedStorage(unit, placed, *array, item);
  if (extents.empty()) return {"&" + name, "(long)sizeof " + name, type, name, true};
  const Subscripted use(object);
  if (const DistributedArray* array = mapping.find(use.base);
      array != nullptr && use.subscripts.size() < array->movedRank())
    throw unsupported(item.object.where(),
                      "a part of a distributed array that spans a distributed dimension, as an item,");

  std::string rows = extents[0] ? std::to_string(*extents[0]) : "";
  if (object->getType()->isVariableArrayType() ||
      (object->getType()->isConstantArrayType() && unit.isShared(placed.function)))
    rows = extentText(name, 0);
  if (container) rows = "(long)" + name + ".size()";
  if (const auto* variable = parameter != nullptr ? unit.context.getAsVariableArrayType(type) : nullptr;
      variable != nullptr && variable->getSizeExpr() != nullptr)
    rows = "(long)(" + unit.source.originalText(variable->getSizeExpr()->getSourceRange()) + ")";
  std::string start = "0";
  if (!item.sections.empty()) {
    const Subscript& section = item.sections[0];
    if (section.first) start = unit.integerText(placed, *section.first);
    if (!rows.empty()) rows = fmt::format("({} - {})", rows, start);
    if (section.second) rows = unit.integerText(placed, *section.second);
  }
  const std::string origin = name + (container ? ".data()" : "");
  return {fmt::format("{} + {}", origin, start),
          rows.empty() ? "" : fmt::format("{} * (long)sizeof {}[0]", rows, name),
          element,
          firstElement(name, extents.size()),
          false,
          item.sections.empty() ? "" : origin};
}

Storage sizedStorageOf(Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item) {
  const Location where = item.object.where();

  Storage storage = storageOf(unit, mapping, placed, item);
  if (storage.bytes.empty()) throw unknownLength(where, item.object.text());
  if (!storage.element.isTriviallyCopyableType(unit.context))
    throw UserError{where, fmt::format("'{}' cannot be copied as bytes", item.object.text())};
  if (storage.element.isConstQualified())
    throw UserError{where, fmt::format("'{}' is const", item.object.text())};
  return storage;
}

std::string labelOf(Unit& unit, const Placed& placed, const Item& item, const Storage& storage) {
  const clang::ValueDecl* named = declarationOf(Subscripted(placed[item.object]).base);
  return storage.isScalar || named == nullptr ? "0" : unit.labelOf(named);
}

std::string typeText(const Unit& unit, const Placed& placed, const Item& item, const Storage& storage,
                     xmp_rt_operator op) {
  const char* type = typeName(unit.context, storage.element);
  const bool needsInteger = op == XMP_RT_BIT_AND || op == XMP_RT_BIT_OR || op == XMP_RT_BIT_XOR;
  if (type == nullptr || (needsInteger && !storage.element->isIntegerType()) ||
      (llvm::StringRef(type).starts_with("COMPLEX") && op != XMP_RT_SUM && op != XMP_RT_PRODUCT))
    throw UserError{item.object.where(), fmt::format("the type '{}' cannot be reduced by '{}'",
                                                     storage.element.getAsString(), ir::spellingOf(op))};
  return unit.isShared(placed.function)
             ? fmt::format("xmp_rt_type_of((__typeof__({}) *)0)", storage.elementText)
             : fmt::format("XMP_RT_{}", type);
}

std::string valuesText(const Unit& unit, const Placed& placed, const Item& item, const Storage& storage,
                       xmp_rt_operator op) {
  return fmt::format(
      "(void *)({}), {}, {}", storage.address,
      storage.isScalar ? "1" : fmt::format("{} / (long)sizeof {}", storage.bytes, storage.elementText),
      typeText(unit, placed, item, storage, op));
}

std::string reductionText(Unit& unit, const Placed& placed, const ReductionItem& reduction,
                          const Storage& storage, unsigned nestedAxes, const std::string& locations) {
  return fmt::format(
      "{{{}, XMP_RT_{}, {}, {}, {}}}", valuesText(unit, placed, reduction.item, storage, reduction.op),
      ir::enumeratorOf(reduction.op), nestedAxes, labelOf(unit, placed, reduction.item, storage), locations);
}

void requireShare(const Unit& unit, const Placed& placed, const Expression& expression, const char* what) {
  const clang::Expr* expr = placed[expression];
  clang::Expr::EvalResult known;
  double share = 0;
  if (expr->getType()->isRealType() && expr->EvaluateAsRValue(known, unit.context))
    share = known.Val.isInt() ? known.Val.getInt().roundToDouble()
                              : static_cast<double>(realOf(known.Val.getFloat()));
  if (!expr->getType()->isRealType() || share < 0 || share > 1)
    throw UserError{expression.where(), fmt::format("expected a {} from 0 to 1", what)};
}

}  // namespace xmp
