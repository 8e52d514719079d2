#include "host/operands.h"

#include "kernel/reduction_ops.h"

namespace xmp {
namespace {

std::string subscriptText(const Unit& unit, const Placed& placed, const Subscript& subscript,
                          bool parenthesised, bool isNodes) {
  const auto text = [&](const std::optional<Expression>& part, bool isPosition) {
    if (!part) return std::string("XMP_RT_ABSENT");
    return unit.integerText(placed, *part) + (isPosition && isNodes && parenthesised ? " - 1" : "");
  };
  const bool isLoop = placed.directive.isLoop();
  if (subscript.isStar || (isLoop && subscript.isWhole())) return "{XMP_RT_OWN, 0, 0, 0, 0}";
  if (subscript.index) return fmt::format("{{XMP_RT_INDEX, {}, 0, 0, 0}}", text(subscript.first, true));
  if (!subscript.isRange)
    return fmt::format("{{XMP_RT_RANGE, {}, XMP_RT_ABSENT, 1, 1}}", text(subscript.first, true));
  if (isLoop) throw unsupported(subscript.where, "a range in a loop's 'on'");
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

Storage distributedStorage(const Unit& unit, const Placed& placed, const DistributedArray& array,
                           const Item& item) {
  const std::string& name = array.descriptor;
  Storage storage{name + "->data", name + "->bytes",
                  unit.context.getBaseElementType(array.variable->getType())};
  if (item.sections.empty() || (!item.sections[0].second && !item.sections[0].first)) return storage;
  const Subscript& rows = item.sections[0];
  const std::string start = rows.first ? unit.integerText(placed, *rows.first) : "0";
  const std::string rowBytes = fmt::format("({0}->bytes / {0}->extent[0])", name);
  const auto edge = [&](const std::string& row) {
    return fmt::format("xmp_rt_max(0, xmp_rt_min({1} - {0}->lower[0], {0}->extent[0])) * {2}", name, row,
                       rowBytes);
  };
  const std::string end =
      rows.second ? edge(start + " + " + unit.integerText(placed, *rows.second)) : storage.bytes;
  return {fmt::format("(char *){} + {}", storage.address, edge(start)), end + " - " + edge(start),
          storage.element};
}

const char* typeName(const clang::ASTContext& context, clang::QualType type) {
  const auto* complex = type->getAs<clang::ComplexType>();
  const clang::QualType part = complex != nullptr ? complex->getElementType() : type;
  const int isComplex = complex != nullptr ? 1 : 0;
  if (context.hasSameUnqualifiedType(part, context.FloatTy))
    return std::array{"F32", "COMPLEX_F32"}[isComplex];
  if (context.hasSameUnqualifiedType(part, context.DoubleTy))
    return std::array{"F64", "COMPLEX_F64"}[isComplex];
  if (context.hasSameUnqualifiedType(part, context.LongDoubleTy))
    return std::array{"F80", "COMPLEX_F80"}[isComplex];
  if (type->isBooleanType()) return "BOOL";
  if (!type->isIntegerType() || context.getTypeSize(type) > 64) return nullptr;
  constexpr std::array kIntegers{"I8", "U8", "I16", "U16", "I32", "U32", "I64", "U64"};
  return kIntegers[(2 * llvm::Log2_64(context.getTypeSize(type) / 8)) +
                   (type->isSignedIntegerOrEnumerationType() ? 0 : 1)];
}

}  // namespace

std::string referenceText(const Unit& unit, const Mapping& mapping, const Placed& placed,
                          const Reference& reference) {
  const Space& space = mapping.resolve(placed, reference);
  std::vector<Subscript> subscripts = reference.subscripts;
  subscripts.resize(space.rank, {.isRange = true});
  std::vector<std::string> texts(subscripts.size());
  llvm::transform(subscripts, texts.begin(), [&](const Subscript& each) {
    return subscriptText(unit, placed, each, reference.parenthesised, space.isNodes);
  });
  return fmt::format("{{{}, {{{}}}}}", space.variable, fmt::join(texts, ", "));
}

Storage storageOf(const Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item) {
  const clang::Expr* object = placed[item.object];
  const std::string name = item.object.text();
  if (!object->isLValue() || object->refersToBitField() || object->getType()->isFunctionType())
    throw UserError{item.object.where(), fmt::format("'{}' is not a variable", name)};
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(object));
  const clang::QualType type = parameter != nullptr ? parameter->getOriginalType() : object->getType();
  const bool isPointer = type->isPointerType();
  auto extents = extentsOf(unit.context, isPointer ? type->getPointeeType() : type);
  if (isPointer) extents.insert(extents.begin(), std::nullopt);
  if (item.sections.size() > extents.size())
    throw UserError{item.sections[extents.size()].where, fmt::format("'{}' has no such dimension", name)};
  for (size_t axis = 1; axis < item.sections.size(); ++axis)
    requireWhole(unit, placed, item.sections[axis], extents[axis]);
  if (const DistributedArray* array = mapping.find(variableOf(object)))
    return distributedStorage(unit, placed, *array, item);
  if (extents.empty()) return {"&" + name, "(long)sizeof " + name, type, true};

  std::string rows = extents[0] ? std::to_string(*extents[0]) : "";
  if (!extents[0] && object->getType()->isVariableArrayType()) rows = extentText(name, 0);
  std::string start = "0";
  if (!item.sections.empty()) {
    const Subscript& section = item.sections[0];
    if (section.first) start = unit.integerText(placed, *section.first);
    if (!rows.empty()) rows = fmt::format("({} - {})", rows, start);
    if (section.second) rows = unit.integerText(placed, *section.second);
  }
  return {fmt::format("{} + {}", name, start),
          rows.empty() ? "" : fmt::format("{} * (long)sizeof {}[0]", rows, name),
          unit.context.getBaseElementType(isPointer ? type->getPointeeType() : type)};
}

Storage sizedStorageOf(const Unit& unit, const Mapping& mapping, const Placed& placed, const Item& item) {
  const Location where = item.object.where();
  if (mapping.find(variableOf(Subscripted(placed[item.object]).base)) != nullptr)
    throw unsupported(where, "a reduction or bcast of a distributed array");
  Storage storage = storageOf(unit, mapping, placed, item);
  if (storage.bytes.empty())
    throw UserError{where, fmt::format("the length of '{0}' is unknown; write a section such as '{0}[0:n]'",
                                       item.object.text())};
  if (storage.element.isConstQualified())
    throw UserError{where, fmt::format("'{}' is const", item.object.text())};
  return storage;
}

std::string labelOf(Unit& unit, const Placed& placed, const Item& item, const Storage& storage) {
  const clang::Expr* base = Subscripted(placed[item.object]).base;
  const auto* member = dyn_cast<clang::MemberExpr>(base);
  const clang::ValueDecl* named =
      member != nullptr ? member->getMemberDecl() : static_cast<const clang::ValueDecl*>(variableOf(base));
  return storage.isScalar || named == nullptr ? "0" : unit.labelOf(named);
}

std::string reductionText(Unit& unit, const Placed& placed, const ReductionItem& reduction,
                          const Storage& storage, unsigned nestedAxes) {
  constexpr std::array kOperators{
#define XMP_REDUCTION(name, spelling, idempotent) #name,
#include "reductions.def"
  };
  const xmp_rt_operator op = reduction.op;
  const char* type = typeName(unit.context, storage.element);
  const bool needsInteger = op == XMP_RT_BIT_AND || op == XMP_RT_BIT_OR || op == XMP_RT_BIT_XOR;
  if (type == nullptr || (needsInteger && !storage.element->isIntegerType()) ||
      (storage.element->isAnyComplexType() && op != XMP_RT_SUM && op != XMP_RT_PRODUCT))
    throw UserError{reduction.item.object.where(),
                    fmt::format("the type '{}' cannot be reduced by '{}'", storage.element.getAsString(),
                                ir::spellingOf(op))};
  const std::string count = storage.isScalar
                                ? "1"
                                : fmt::format("{} / {}", storage.bytes,
                                              unit.context.getTypeSizeInChars(storage.element).getQuantity());
  return fmt::format("{{(void *)({}), {}, XMP_RT_{}, XMP_RT_{}, {}, {}}}", storage.address, count, type,
                     kOperators[op], nestedAxes, labelOf(unit, placed, reduction.item, storage));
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

std::string arrayLiteral(const std::string& type, const std::vector<std::string>& elements) {
  return elements.empty() ? "0" : fmt::format("(const {}[]){{{}}}", type, fmt::join(elements, ", "));
}

}  // namespace xmp
