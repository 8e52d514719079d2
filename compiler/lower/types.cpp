#include <clang/AST/RecordLayout.h>

#include "lower/lowering.h"

namespace xmp {
namespace {

long alignmentOf(ir::Type type) {
  if (type.record == nullptr) return type.bytes();
  long alignment = 1;
  for (const ir::Field& field : type.record->fields) alignment = std::max(alignment, alignmentOf(field.type));
  return alignment;
}

NotAKernel noSuchType(clang::QualType type, Location where) {
  return {where, fmt::format("a kernel cannot use the type '{}' here", type.getAsString())};
}

}  // namespace

ir::Type Lowering::typeOf(clang::QualType type, Location where) {
  using enum ir::Scalar;
  if (type.isVolatileQualified() || type->isIncompleteType()) throw noSuchType(type, where);
  if (const clang::RecordType* record = type->getAsStructureType())
    return {.record = recordOf(record->getDecl(), where)};
  if (context_.hasSameUnqualifiedType(type, context_.FloatTy)) return {F32};
  if (context_.hasSameUnqualifiedType(type, context_.DoubleTy)) return {F64};
  if (context_.hasSameUnqualifiedType(type, context_.LongDoubleTy)) return {F80};
  if (!type->isIntegerType() || type->isBitIntType() || context_.getTypeSize(type) > 64)
    throw noSuchType(type, where);
  constexpr std::array kIntegers{I8, U8, I16, U16, I32, U32, I64, U64};
  return {kIntegers[(2 * llvm::Log2_64(context_.getTypeSize(type) / 8)) +
                    (type->isSignedIntegerOrEnumerationType() ? 0 : 1)]};
}

/// Every dialect lays a struct out in the same natural way, so any other layout is refused.
const ir::Record* Lowering::recordOf(const clang::RecordDecl* declaration, Location where) {
  if (records_.contains(declaration)) return records_[declaration];
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(declaration);
  const auto refuse = [&] {
    throw NotAKernel{
        where, fmt::format("'{}' is empty, packed or over-aligned, or has a bit-field or a flexible array",
                           context_.getRecordType(declaration).getAsString())};
  };
  ir::Record record;
  for (const clang::FieldDecl* field : declaration->fields()) {
    const clang::QualType element = context_.getBaseElementType(field->getType());
    // A pointer can be copied with its struct, but not followed.
    ir::Field& made = record.fields.emplace_back(ir::Field{
        nameOf(field), element->isPointerType() ? ir::Type{ir::Scalar::U64} : typeOf(element, where), {}});
    made.offset = static_cast<long>(llvm::alignTo(record.bytes, alignmentOf(made.type)));
    long bytes = made.type.bytes();
    for (const auto& extent : extentsOf(context_, field->getType()))
      bytes *= made.extents.emplace_back(extent.value_or(0));
    if (field->isBitField() || bytes == 0 ||
        static_cast<long>(layout.getFieldOffset(field->getFieldIndex())) != made.offset * 8)
      refuse();
    record.bytes = made.offset + bytes;
  }
  record.bytes = static_cast<long>(llvm::alignTo(record.bytes, alignmentOf({.record = &record})));
  if (record.bytes == 0 || record.bytes != layout.getSize().getQuantity()) refuse();
  record.name = fmt::format("{}_{}", declaration->getName().empty() ? "struct" : nameOf(declaration),
                            kernel_.records.size());
  return records_[declaration] = &kernel_.records.emplace_back(std::move(record));
}

ir::Variable* Lowering::local(const std::string& name, clang::QualType type, Location where) {
  ir::Variable made{name, typeOf(context_.getBaseElementType(type), where)};
  for (const auto& extent : extentsOf(context_, type)) {
    if (extent.value_or(0) == 0)
      throw NotAKernel{where,
                       fmt::format("the size of the private array '{}' is not a positive constant", name)};
    made.dimensions.push_back({ir::index(extent.value_or(0))});
  }
  out_->push_back(ir::declare(kernel_.add(std::move(made))));
  return out_->back().variable;
}

ir::Expr Lowering::convert(clang::QualType type, ir::Expr value, Location where) {
  return ir::cast(typeOf(type, where),
                  type->isBooleanType() ? ir::cast(ir::kTruth, std::move(value)) : std::move(value));
}

}  // namespace xmp
