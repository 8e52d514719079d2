#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/standard_types.h"
#include "sema/mapping.h"

namespace xmp {
namespace {

const clang::RecordDecl* structOf(const clang::NamedDecl* name) {
  if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(name))
    return alias->getUnderlyingType()->getAsRecordDecl();
  const auto* variable = dyn_cast<clang::VarDecl>(name);
  return variable != nullptr ? variable->getType()->getAsRecordDecl()
                             : llvm::cast<clang::RecordDecl>(name)->getDefinition();
}

/// As it is declared at a directive: a parameter keeps its brackets.
clang::QualType declaredType(const Placed& placed, const Reference& object,
                             const clang::ValueDecl* declaration) {
  if (const auto* parameter = dyn_cast<clang::ParmVarDecl>(declaration))
    return parameter->getOriginalType().getNonReferenceType();
  return object.name.slot < 0 ? declaration->getType() : placed[object.name]->getType();
}

/// Where the text cannot hold the number, it takes it from the declaration.
void readExtents(const Placed& placed, const Reference& object, DistributedArray& array) {
  const clang::QualType type = declaredType(placed, object, array.declaration);
  auto extents = extentsOf(placed.context, type->isPointerType() ? type->getPointeeType() : type);
  if (type->isPointerType()) extents.insert(extents.begin(), std::nullopt);
  array.element = placed.context.getBaseElementType(type->isPointerType() ? type->getPointeeType() : type);
  if (array.element->isIncompleteType())
    throw UserError{object.name.where(), fmt::format("the elements of '{}' have no size", object.text())};

  const auto* named = object.name.slot < 0 ? nullptr : dyn_cast<clang::DeclRefExpr>(placed[object.name]);
  const auto brackets =
      bracketsOf(llvm::cast<clang::DeclaratorDecl>(named != nullptr ? named->getDecl() : array.declaration));
  // `double (*a)[n] = xmp_malloc(xmp_desc_of(a), m)` needs the mapping before the name exists.
  const auto* variable = dyn_cast<clang::VarDecl>(array.declaration);
  const bool isEarly = variable != nullptr && mentions(variable->getInit(), variable);
  const bool isGeneric = placed.isShared && array.declaration->getParentFunctionOrMethod() != nullptr;
  for (const auto& [number, extent] : llvm::enumerate(extents)) {
    DistributedArray::Axis& axis = array.axes.emplace_back();
    axis.extent = extent;
    const clang::Expr* written =
        number < brackets.size() && !brackets[number].isNull() ? writtenExtent(brackets[number]) : nullptr;
    const bool isDisguised = written != nullptr && written != brackets[number].getSizeExpr() &&
                             !constantOf(placed.context, written);
    const bool isLost = number == 0 && (!array.isOwned() || type->isIncompleteArrayType());
    if (isDisguised) axis.extent.reset();
    array.hasVariableExtent |= isDisguised;
    using enum DistributedArray::Axis::Measure;
    axis.writtenExtent = written;
    if (axis.extent && !isGeneric && !(isa<clang::FieldDecl>(array.declaration) && placed.isShared)) {
      axis.measure = Constant;
    } else if (!isLost && !isDisguised && (!isEarly || written == nullptr)) {
      axis.measure = ByType;
    } else if (written != nullptr) {
      axis.measure = AsWritten;
    }
  }
}

bool isConstant(const DistributedArray::Axis& axis) { return axis.offset && axis.below && axis.above; }

}  // namespace

const clang::Expr* writtenExtent(clang::ArrayTypeLoc brackets) {
  const clang::Expr* size = brackets.getSizeExpr();
  const auto* choice =
      size != nullptr ? dyn_cast<clang::ConditionalOperator>(size->IgnoreImplicit()) : nullptr;
  const bool isOurs = choice != nullptr && choice->getQuestionLoc() == brackets.getLBracketLoc();
  return isOurs ? llvm::cast<clang::ParenExpr>(choice->getTrueExpr()->IgnoreImplicit())->getSubExpr() : size;
}

std::vector<clang::ArrayTypeLoc> bracketsOf(const clang::DeclaratorDecl* declaration) {
  std::vector<clang::ArrayTypeLoc> all;
  const auto arrayIn = [](clang::TypeLoc type) {
    return type.getUnqualifiedLoc().getAsAdjusted<clang::ArrayTypeLoc>();
  };
  clang::TypeLoc type = declaration->getTypeSourceInfo()->getTypeLoc();
  if (const auto pointer = type.getUnqualifiedLoc().getAsAdjusted<clang::PointerTypeLoc>()) {
    all.emplace_back();
    type = pointer.getPointeeLoc();
  }
  for (auto array = arrayIn(type); !array.isNull(); array = arrayIn(array.getElementLoc()))
    all.push_back(array);
  return all;
}

bool DistributedArray::isLocal() const {
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  return scope != nullptr && (!isOwned() || variable->hasLocalStorage() || variable->isStaticLocal());
}

size_t DistributedArray::movedRank() const {
  size_t rank = axes.size();
  while (rank > 1 && axes[rank - 1].isWhole() && axes[rank - 1].extent) --rank;
  return rank;
}

DistributedArray* Mapping::findAt(const clang::ValueDecl* declaration, Location where) const {
  DistributedArray* found = nullptr;
  for (const auto& [key, array] : llvm::make_range(byDeclaration_.equal_range(declaration))) {
    const bool holdsHere =
        array->scope != nullptr && isWithin(program_.context, where, array->scope->getBody());
    if (holdsHere || (found == nullptr && !array->isLocal())) found = array;
  }
  return found;
}

const DistributedArray* Mapping::find(const clang::Expr* expr) const {
  return byDeclaration_.empty() || expr == nullptr ? nullptr : findAt(declarationOf(expr), at(expr));
}

bool Mapping::isUsedIn(const clang::Expr* operand) const {
  const bool isOne = find(operand) != nullptr;
  return contains(operand, [&](const clang::Stmt* each) {
    return (!isOne || each != operand) && find(dyn_cast<clang::Expr>(each)) != nullptr;
  });
}

const DistributedArray* Mapping::firstOf(const clang::ValueDecl* declaration) const {
  return byDeclaration_.contains(declaration) ? byDeclaration_.lower_bound(declaration)->second : nullptr;
}

const DistributedArray* Mapping::owned(const clang::ValueDecl* declaration) const {
  const DistributedArray* array = firstOf(declaration);
  return array != nullptr && array->isOwned() ? array : nullptr;
}

bool Mapping::isAvailable(const DistributedArray& array, Location where) const {
  return !array.isLocal() ||
         (!isBefore(program_.context, where, array.born) && isWithin(program_.context, where, array.home));
}

const clang::ValueDecl* Mapping::declarationFor(const Placed& placed, const Reference& object) const {
  const Location where = object.name.where();
  const clang::ValueDecl* declaration = object.name.slot < 0 ? nullptr : declarationOf(placed[object.name]);
  if (object.name.slot < 0) {
    const std::vector<Token>& words = object.name.tokens;
    for (const clang::NamedDecl* name : program_.structNames) {
      const clang::DeclContext* function = name->getParentFunctionOrMethod();
      if (identifierOf(name) != words[0].text || isBefore(program_.context, where, at(name)) ||
          (function != nullptr && !function->Encloses(placed.scope)) || structOf(name) == nullptr)
        continue;
      for (const clang::FieldDecl* field : fieldsOf(structOf(name)))
        if (identifierOf(field) == words[2].text) declaration = field;
    }
    if (declaration == nullptr)
      throw UserError{where,
                      fmt::format("no struct named '{}' has a member '{}'", words[0].text, words[2].text)};
  }
  if (declaration == nullptr || !isa<clang::VarDecl, clang::FieldDecl>(declaration) ||
      !(declaration->getType()->isArrayType() ||
        declaration->getType().getNonReferenceType()->isPointerType() ||
        (isa<clang::ParmVarDecl>(declaration) &&
         declaration->getType().getNonReferenceType()->isArrayType())))
    throw UserError{where, fmt::format("'{}' is not an array or a pointer", object.text())};
  if (object.parenthesised) throw UserError{where, "an array's subscripts go in square brackets"};
  if (const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      variable != nullptr && variable->getTLSKind() != clang::VarDecl::TLS_None)
    throw unsupported(where, "mapping a thread-local array");
  return declaration;
}

void Mapping::align(const Placed& placed, const Reference& object) {
  const Reference& with = placed.directive.on.value();
  const clang::ValueDecl* declaration = declarationFor(placed, object);
  const auto* variable = dyn_cast<clang::VarDecl>(declaration);
  const Location where = object.name.where();
  const DistributedArray::Kind kind = !declaration->getType()->isArrayType() ? DistributedArray::Kind::Pointer
                                      : variable != nullptr                  ? DistributedArray::Kind::Owned
                                                                             : DistributedArray::Kind::Member;
  DistributedArray array{
      declaration,       kind, {}, &require(placed, with, false), &placed, nullptr, placed.function,
      object.name.text()};
  requireRank(with, array.with->rank);
  requireDistributed(with, *array.with);
  for (const auto& [key, earlier] : llvm::make_range(byDeclaration_.equal_range(declaration)))
    if (earlier->alignment->function == placed.function)
      throw UserError{where, fmt::format("'{}' is already aligned", object.text()),
                      earlier->alignment->directive.where, "it was aligned here"};
  readExtents(placed, object, array);
  requireRank(object, array.axes.size());
  if (kind != DistributedArray::Kind::Pointer && !array.element.isTriviallyCopyableType(program_.context))
    throw UserError{
        where, fmt::format("the elements of '{}' cannot be copied as bytes, so they cannot be distributed",
                           object.text())};
  if (kind == DistributedArray::Kind::Owned && array.with->isDeferred && placed.function == nullptr)
    throw UserError{where, fmt::format("'{}' is not fixed yet, so only a pointer can be aligned with it "
                                       "here; allocate that with xmp_malloc",
                                       array.with->name)};

  for (const auto& [templateAxis, target] : llvm::enumerate(with.subscripts)) {
    if (!target.index || !target.first) continue;
    const auto isSource = [name = target.index->text](const Subscript& source) {
      return source.first && source.first->text() == name;
    };
    DistributedArray::Axis& axis =
        array.axes[llvm::find_if(object.subscripts, isSource) - object.subscripts.begin()];
    if (axis.templateAxis >= 0)
      throw UserError{target.where, fmt::format("'{}' is used twice", target.index->text)};
    axis.templateAxis = static_cast<int>(templateAxis);
    axis.distributed = array.with->axes[templateAxis].distributed;
    axis.isCyclic = array.with->axes[templateAxis].isCyclic;
    axis.givenOffset = placed.integer(target.first);
    axis.offset = placed.integerValue(*target.first);
  }

  // A function's directive for a global holds throughout the file, if nothing in it is the function's own.
  const bool isGlobal = variable != nullptr && !variable->hasLocalStorage() && !variable->isStaticLocal();
  if (isGlobal && firstOf(declaration) == nullptr && array.with->declaration->function == nullptr &&
      llvm::all_of(array.axes, isConstant) &&
      llvm::all_of(llvm::drop_begin(array.axes, kind == DistributedArray::Kind::Owned ? 0 : 1),
                   std::mem_fn(&DistributedArray::Axis::extent)) &&
      (kind != DistributedArray::Kind::Owned || !array.with->isDeferred))
    array.scope = nullptr;
  byDeclaration_.emplace(declaration, &arrays_.emplace_back(array));
}

void Mapping::shadow(const Placed& placed, const Reference& object) {
  const Location where = object.name.where();
  const clang::ValueDecl* declaration = declarationFor(placed, object);
  DistributedArray* array = findAt(declaration, placed.directive.where);
  if (array == nullptr)
    throw UserError{where, fmt::format("'{}' must be aligned before it is given a shadow", object.text())};
  if (array->shadow != nullptr)
    throw UserError{where, fmt::format("'{}' already has a shadow", object.text()),
                    array->shadow->directive.where, "it was given here"};
  requireRank(object, array->axes.size());
  array->shadow = &placed;
  for (const auto& [axis, width] : llvm::zip(array->axes, object.subscripts)) {
    const auto isZero = [&](const std::optional<Expression>& part) {
      return !part || placed.integerValue(*part) == 0;
    };
    if (axis.isCyclic && (!isZero(width.first) || !isZero(width.second)))
      throw unsupported(width.where, "a shadow other than '*' in a cyclic dimension");
    axis.isCyclic &= !width.isStar;
    axis.fullShadow = width.isStar;
    if (width.isStar) continue;
    if (!width.first || width.step || (width.isRange && !width.second))
      throw UserError{width.where, "expected a width such as '1', '1:0' or '*'"};
    const Expression& above = width.second ? *width.second : *width.first;
    axis.givenBelow = placed.integer(width.first);
    axis.below = placed.integerValue(*width.first);
    axis.givenAbove = placed.integer(above);
    axis.above = placed.integerValue(above);
    if (axis.below.value_or(0) < 0 || axis.above.value_or(0) < 0)
      throw UserError{width.where, "a shadow's width cannot be negative"};
    if (!isConstant(axis) &&
        (array->kind == DistributedArray::Kind::Member || placed.function != array->scope))
      throw unsupported(width.where,
                        "a width that is not constant, for an array that is not this function's own,");
  }
}

}  // namespace xmp
