#include "lower/types.h"

#include <clang/AST/RecordLayout.h>

namespace xmp {
namespace {

long alignmentOf(ir::Type type) {
  if (type.record == nullptr) return type.bytes();
  long alignment = 1;
  for (const ir::Field& field : type.record->fields) alignment = std::max(alignment, alignmentOf(field.type));
  return alignment;
}

NotAKernel noSuchType(clang::QualType type, Location where) {
  if (type->isPointerType()) return noSuchPointer(where);
  return {where, fmt::format("a kernel cannot use the type '{}' here", type.getAsString())};
}

}  // namespace

ir::Type Types::typeOf(clang::QualType type, Location where) {
  using enum ir::Scalar;
  if (type.isVolatileQualified() || type->isIncompleteType()) throw noSuchType(type, where);
  type = plainType(context_, type);
  if (type->isComplexType())
    return {.record = complexRecord(typeOf(type->castAs<clang::ComplexType>()->getElementType(), where))};
  if (type->isStructureOrClassType()) return {.record = recordOf(type->getAsRecordDecl(), where)};
  if (context_.hasSameUnqualifiedType(type, context_.FloatTy)) return {F32};
  if (context_.hasSameUnqualifiedType(type, context_.DoubleTy)) return {F64};
  if (context_.hasSameUnqualifiedType(type, context_.LongDoubleTy)) return {F80};
  if (!type->isIntegralOrEnumerationType() || type->isBitIntType() || context_.getTypeSize(type) > 64)
    throw noSuchType(type, where);
  constexpr std::array kIntegers{I8, U8, I16, U16, I32, U32, I64, U64};
  return {kIntegers[(2 * llvm::Log2_64(context_.getTypeSize(type) / 8)) +
                    (type->isSignedIntegerOrEnumerationType() ? 0 : 1)]};
}

const ir::Record* Types::complexRecord(ir::Type part) {
  const ir::Record*& record = complexRecords_[part.scalar];
  if (record == nullptr)
    record = &kernel_.records.emplace_back(ir::Record{fmt::format("complex_{}", kernel_.records.size()),
                                                      {{"re", part, {}, 0}, {"im", part, {}, part.bytes()}},
                                                      2 * part.bytes()});
  return record;
}

/// Every dialect lays a struct out in the same natural way. Its bases' members become its own, and bytes fill
/// any other gaps.
const ir::Record* Types::recordOf(const clang::RecordDecl* declaration, Location where) {
  if (records_.contains(declaration)) return records_[declaration];
  const auto refuse = [&] {
    throw NotAKernel{
        where,
        fmt::format(
            "'{}' is empty or packed, or has a bit-field, a reference, a flexible array or a virtual base",
            context_.getRecordType(declaration).getAsString())};
  };
  std::map<long, const clang::FieldDecl*> byOffset;
  for (const clang::FieldDecl* field : fieldsOf(declaration)) {
    const std::optional<long> base = offsetOfBase(context_, declaration, field->getParent());
    const clang::RecordDecl* inner = field->getType()->getAsRecordDecl();
    if (!base || field->isBitField() || field->getType()->isReferenceType()) refuse();
    if (inner == nullptr || !fieldsOf(inner).empty())
      byOffset[base.value_or(0) + static_cast<long>(context_.getFieldOffset(field) / 8)] = field;
  }
  ir::Record record;
  const auto padTo = [&](long offset, long alignment) {
    if (offset < record.bytes || offset % alignment != 0) refuse();
    if (offset > static_cast<long>(llvm::alignTo(record.bytes, alignment)))
      record.fields.push_back({"gap", {ir::Scalar::U8}, {offset - record.bytes}, record.bytes});
    record.bytes = offset;
  };
  std::vector<std::pair<const clang::FieldDecl*, size_t>> positions;
  for (const auto& [offset, field] : byOffset) {
    const clang::QualType type = plainType(context_, field->getType());
    const clang::QualType element = context_.getBaseElementType(type);
    // A pointer can be copied with its struct, but not followed.
    ir::Field made{nameOf(field),
                   element->isPointerType() ? ir::Type{ir::Scalar::U64} : typeOf(element, where),
                   {},
                   offset};
    padTo(offset, alignmentOf(made.type));
    long bytes = made.type.bytes();
    for (const auto& extent : extentsOf(context_, type))
      bytes *= made.extents.emplace_back(extent.value_or(0));
    if (bytes == 0) refuse();
    record.bytes += bytes;
    positions.emplace_back(field, record.fields.size());
    record.fields.push_back(std::move(made));
  }
  if (record.fields.empty()) refuse();
  padTo(context_.getASTRecordLayout(declaration).getSize().getQuantity(), alignmentOf({.record = &record}));
  record.name = fmt::format("{}_{}", identifierOf(declaration).empty() ? "struct" : nameOf(declaration),
                            kernel_.records.size());
  const ir::Record* kept = records_[declaration] = &kernel_.records.emplace_back(std::move(record));
  for (const auto& [field, position] : positions) fields[{kept, field}] = &kept->fields[position];
  return kept;
}

bool Types::isInPieces(clang::QualType type) {
  type = plainType(context_, type);
  const clang::RecordDecl* record =
      type->isStructureOrClassType() && !type->isIncompleteType() ? type->getAsRecordDecl() : nullptr;
  if (record == nullptr) return type->isReferenceType();
  const auto isMapped = [&](const clang::FieldDecl* field) { return mapping_.firstOf(field) != nullptr; };
  if (record->isLambda() || fieldsOf(record).empty() || llvm::any_of(fieldsOf(record), isMapped)) return true;
  return (inPieces_ || !type.isTriviallyCopyableType(context_)) &&
         (holdsPointers(context_, type) || llvm::any_of(fieldsOf(record), [&](const clang::FieldDecl* field) {
            return isInPieces(field->getType());
          }));
}

ir::Expr Types::convert(clang::QualType type, ir::Expr value, Location where) {
  return ir::cast(typeOf(type, where),
                  type->isBooleanType() ? ir::cast(ir::kTruth, std::move(value)) : std::move(value));
}

}  // namespace xmp
