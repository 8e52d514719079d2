#include "sema/storage.h"
#include "frontend/standard_types.h"
#include "support/reductions.h"

namespace xmp {
namespace {

/// Sections after the first must leave no gaps.
void requireWhole(const Placed& placed, const Subscript& section, std::optional<long> extent) {
  const auto length = section.second ? placed.integerValue(*section.second) : extent;
  if ((section.first && placed.integerValue(*section.first) != 0) || (extent && length != extent))
    throw unsupported(section.where, "a section that is not contiguous");
}

/// A member of one element may stand for a longer array at the end of its struct.
bool hasOwnExtent(const Storage& storage) {
  const clang::Expr* object = storage.object.expr;
  if (storage.array != nullptr) return false;
  return storage.isContainer || object->getType()->isVariableArrayType() ||
         (object->getType()->isConstantArrayType() && (!isa<clang::MemberExpr>(object) || storage.rows > 1));
}

void requireWithinArray(const Storage& storage, const std::string& name) {
  if (!storage.section || !storage.rows || !hasOwnExtent(storage)) return;
  const auto valueOf = [](const std::optional<Operand>& part) {
    return part ? part->constant.value_or(0) : 0;
  };
  const long first = valueOf(storage.section->first);
  if (first < 0 || valueOf(storage.section->second) > *storage.rows - first)
    throw UserError{
        storage.section->where,
        fmt::format("this section reaches outside '{}', whose extent is {}", name, *storage.rows)};
}

}  // namespace

xmp_rt_type runtimeTypeOf(const clang::ASTContext& context, clang::QualType type) {
  const auto* complex = plainType(context, type)->getAs<clang::ComplexType>();
  const std::array<clang::QualType, 3> reals{context.FloatTy, context.DoubleTy, context.LongDoubleTy};
  for (const auto& [number, real] : llvm::enumerate(reals))
    if (context.hasSameUnqualifiedType(complex != nullptr ? complex->getElementType() : type, real))
      return static_cast<xmp_rt_type>((complex != nullptr ? XMP_RT_COMPLEX_F32 : XMP_RT_F32) + number);
  if (type->isBooleanType()) return XMP_RT_BOOL;
  if (!type->isIntegralOrEnumerationType() || context.getTypeSize(type) > 64) return XMP_RT_TYPES;
  return static_cast<xmp_rt_type>((type->isSignedIntegerOrEnumerationType() ? XMP_RT_I8 : XMP_RT_U8) +
                                  (2 * llvm::Log2_64(context.getTypeSize(type) / 8)));
}

Storage storageOf(const Mapping& mapping, const Placed& placed, const Item& item) {
  const clang::ASTContext& context = placed.context;
  Storage storage{placed.operand(item.object)};
  const clang::Expr* object = storage.object.expr;
  if (!object->isLValue() || object->refersToBitField() || object->getType()->isFunctionType())
    throw UserError{item.object.where(), fmt::format("'{}' is not a variable", item.object.text())};
  const auto* parameter = dyn_cast_or_null<clang::ParmVarDecl>(variableOf(object));
  const clang::QualType type = storage.type =
      parameter != nullptr ? parameter->getOriginalType().getNonReferenceType() : object->getType();
  const std::optional<Container> container = containerOf(type);
  const clang::QualType row = container               ? container->element
                              : type->isPointerType() ? type->getPointeeType()
                                                      : type;
  auto extents = extentsOf(context, row);
  if (type->isPointerType() || container) extents.insert(extents.begin(), std::nullopt);
  storage.element = context.getBaseElementType(row);
  storage.rank = extents.size();
  if (item.sections.size() > extents.size())
    throw UserError{item.sections[extents.size()].where,
                    fmt::format("'{}' has no such dimension", item.object.text())};
  for (size_t axis = 1; axis < item.sections.size(); ++axis)
    requireWhole(placed, item.sections[axis], extents[axis]);
  if (!item.sections.empty()) storage.section = checked(placed, item.sections[0]);
  storage.array = mapping.find(object);
  if (storage.array != nullptr && storage.array->axes[0].isCyclic && storage.section &&
      (storage.section->first || storage.section->second))
    throw unsupported(storage.section->where, "a section of a cyclic dimension here");
  if (storage.array != nullptr || extents.empty()) return storage;
  const Subscripted use(object);
  if (const DistributedArray* whole = mapping.find(use.base);
      whole != nullptr && use.subscripts.size() < whole->movedRank())
    throw unsupported(item.object.where(),
                      "a part of a distributed array that spans a distributed dimension, as an item,");
  storage.rows = extents[0];
  storage.isMeasured = object->getType()->isVariableArrayType() ||
                       (object->getType()->isConstantArrayType() && placed.isShared);
  storage.isContainer = container.has_value();
  if (const auto* variable = parameter != nullptr ? context.getAsVariableArrayType(type) : nullptr)
    storage.writtenRows = variable->getSizeExpr();
  return storage;
}

Storage writtenStorageOf(const Mapping& mapping, const Placed& placed, const Item& item) {
  const Location where = item.object.where();
  Storage storage = storageOf(mapping, placed, item);
  if (!storage.hasSize()) throw unknownLength(where, item.object.text());
  requireWithinArray(storage, item.object.text());
  if (storage.section) storage.isBounded = hasOwnExtent(storage);
  if (!storage.element.isTriviallyCopyableType(placed.context))
    throw UserError{where, fmt::format("'{}' cannot be copied as bytes", item.object.text())};
  if (storage.element.isConstQualified())
    throw UserError{where, fmt::format("'{}' is const", item.object.text())};
  return storage;
}

void requireReducible(const Placed& placed, const Storage& storage, xmp_rt_operator op) {
  const xmp_rt_type type = runtimeTypeOf(placed.context, storage.element);
  const bool needsInteger = op == XMP_RT_BIT_AND || op == XMP_RT_BIT_OR || op == XMP_RT_BIT_XOR;
  if (type == XMP_RT_TYPES || (needsInteger && !storage.element->isIntegerType()) ||
      (type >= XMP_RT_COMPLEX_F32 && op != XMP_RT_SUM && op != XMP_RT_PRODUCT))
    throw UserError{storage.object.where, fmt::format("the type '{}' cannot be reduced by '{}'",
                                                      storage.element.getAsString(), spellingOf(op))};
}

Reduced reducedOf(const Mapping& mapping, const Placed& placed, const ReductionItem& reduction) {
  Reduced reduced{reduction.op,
                  writtenStorageOf(mapping, placed, reduction.item),
                  {},
                  reduction.keepsLast.value_or(false)};
  for (const Item& item : reduction.locations)
    requireReducible(placed, reduced.locations.emplace_back(writtenStorageOf(mapping, placed, item)),
                     reduction.op);
  requireReducible(placed, reduced.storage, reduction.op);
  return reduced;
}

void requireShare(const Placed& placed, const Expression& expression, const char* what) {
  const clang::Expr* expr = placed[expression];
  clang::Expr::EvalResult known;
  double share = 0;
  if (expr->getType()->isRealType() && expr->EvaluateAsRValue(known, placed.context))
    share = known.Val.isInt() ? known.Val.getInt().roundToDouble()
                              : static_cast<double>(realOf(known.Val.getFloat()));
  if (!expr->getType()->isRealType() || share < 0 || share > 1)
    throw UserError{expression.where(), fmt::format("expected a {} from 0 to 1", what)};
}

}  // namespace xmp
