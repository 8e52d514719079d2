#include "lower/body/body.h"

namespace xmp {

using ir::index;

Place BodyLowering::place(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  if (const auto* function = dyn_cast_or_null<clang::FunctionDecl>(
          isa<clang::DeclRefExpr>(expr) ? declarationOf(expr) : nullptr))
    return {.function = function};
  if (isa<clang::StringLiteral, clang::PredefinedExpr>(expr))
    throw NotAKernel{where, "a kernel cannot hold a string"};
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) return subscripted(element);
  if (const auto* access = dyn_cast<clang::MemberExpr>(expr);
      access != nullptr && isa<clang::FieldDecl>(access->getMemberDecl())) {
    if (const DistributedArray* array = mapping_.find(expr);
        array != nullptr && array->kind == DistributedArray::Kind::Member)
      throw NotAKernel{
          where, fmt::format("it takes the address of a node's part of '{}'", nameOf(array->declaration))};
    return objects_.member(access->isArrow() ? pointer(access->getBase()) : place(access->getBase()),
                           llvm::cast<clang::FieldDecl>(access->getMemberDecl()), where);
  }
  if (isa<clang::DeclRefExpr, clang::MemberExpr>(expr)) return named(expr);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && !unary->isIncrementDecrementOp() &&
      (unary->isGLValue() || unary->getType()->isFunctionType()))
    return unary->getOpcode() == clang::UO_Deref
               ? pointer(unary->getSubExpr())
               : partOf(place(unary->getSubExpr()), unary->getOpcode() == clang::UO_Imag ? 1 : 0);
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expr))
    return temporary(literal->getInitializer());
  if (const auto* kept = dyn_cast<clang::MaterializeTemporaryExpr>(expr))
    return temporary(kept->getSubExpr());
  if (const clang::Expr* object = forwardedBy(expr)) return place(object);
  if (const auto* call = dyn_cast<clang::CallExpr>(expr);
      call != nullptr && (call->isGLValue() || call->getType()->isRecordType()))
    return inlineCall(call);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return chosenPlace(choice, choice->isPRValue() || choice->getType().isConstQualified());
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr &&
      (cast->isGLValue() || (cast->getType()->isRecordType() && cast->getCastKind() != clang::CK_ToUnion))) {
    const auto* choice = dyn_cast<clang::ConditionalOperator>(unwrapped(cast->getSubExpr()));
    if (cast->getCastKind() == clang::CK_LValueBitCast || cast->getCastKind() == clang::CK_Dynamic)
      throw NotAKernel{where, "a kernel cannot hold this cast"};
    if (cast->getCastKind() == clang::CK_BaseToDerived)
      return objects_.asDerived(place(cast->getSubExpr()), cast->getType(), where);
    return choice != nullptr && cast->getType().isConstQualified() ? chosenPlace(choice, true)
                                                                   : place(cast->getSubExpr());
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  if (binary != nullptr && binary->isCommaOp()) {
    discard(binary->getLHS());
    return place(binary->getRHS());
  }
  if (binary != nullptr && binary->isAssignmentOp() && expr->getType()->isRecordType()) {
    Place from;
    const Place to = assignmentTarget(binary, [&] { from = place(binary->getRHS()); }, from.subscripts);
    objects_.copy(to, from, expr->getType(), where);
    return from;
  }
  if (const clang::Expr* target = assignedBy(expr);
      target != nullptr && expr->isGLValue() && !target->HasSideEffects(context_)) {
    discard(expr);
    return place(target);
  }
  if (expr->isGLValue()) throw NotAKernel{where, "a kernel cannot hold this object"};
  return temporary(expr);
}

Place BodyLowering::subscripted(const clang::ArraySubscriptExpr* element) {
  const Subscripted use(element);
  const DistributedArray* array = mapping_.find(use.base);
  if (array == nullptr || use.subscripts.size() > array->axes.size()) {
    Place base = pointer(element->getBase());
    const size_t position = builder_.out->size();
    const ir::Expr distance = value(element->getIdx());
    fixAsOf(position, base.subscripts, hasStrictOrder(), at(element));
    return objects_.advance(base, distance, at(element));
  }
  if (!llvm::all_of(llvm::drop_begin(array->axes, use.subscripts.size()),
                    std::mem_fn(&DistributedArray::Axis::isWhole)))
    throw NotAKernel{at(element), fmt::format("it takes the address of a node's part of '{}'",
                                              nameOf(array->declaration))};
  Place result = distributed(*array, use.base);
  for (const auto& [axis, subscript] : llvm::enumerate(use.subscripts)) {
    const size_t position = builder_.out->size();
    const ir::Expr stored =
        arrays_.storedSubscript(*array, axis, subscript, [&, each = subscript] { return value(each); });
    fixAsOf(position, result.subscripts, hasStrictOrder(), at(element));
    result = result.element(ir::cast(ir::kIndex, stored));
  }
  return result;
}

/// A choice between different objects can be read, as a copy, but not written.
Place BodyLowering::chosenPlace(const clang::ConditionalOperator* choice, bool isCopy) {
  const Location where = at(choice);
  const clang::QualType type = choice->getType();
  const Place chosen =
      objects_.make(nullptr, "chosen", isCopy ? type : context_.getLValueReferenceType(type), where);
  const auto arm = [&](const clang::Expr* each) {
    return builder_.blockOf(
        [&] { isCopy ? initialise(chosen, type, each) : objects_.storePointer(chosen, place(each), where); });
  };
  const ir::Expr test = condition(choice->getCond());
  ir::Block yes = arm(choice->getTrueExpr());
  builder_.add(ir::ifThen(test, std::move(yes), arm(choice->getFalseExpr())));
  if (isCopy && choice->isGLValue()) objects_.noteOriginals(chosen);
  return isCopy ? chosen : objects_.load(chosen, where);
}

Place BodyLowering::pointer(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  if (isa<clang::CXXThisExpr>(expr)) return objects_.self(where);
  if (const clang::Expr* object = addressTakenBy(expr)) return place(object).pointedTo();
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return pointerArithmetic(binary);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return objects_.load(chosenPlace(choice, true), where);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->isIncrementDecrementOp()) {
    const Place holder = place(unary->getSubExpr());
    Place old = objects_.load(holder, where);
    if (old.isElement) old.subscripts.back() = builder_.keep(old.subscripts.back());
    objects_.storePointer(holder, objects_.advance(old, index(unary->isIncrementOp() ? 1 : -1), where),
                          where);
    return unary->isPostfix() ? old : objects_.load(holder, where);
  }
  if (expr->isGLValue()) return objects_.load(place(expr), where);
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) return pointerCast(cast);
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return inlineCall(call);
  throw noSuchPointer(at(expr));
}

Place BodyLowering::pointerCast(const clang::CastExpr* cast) {
  const clang::Expr* operand = cast->getSubExpr();
  if (cast->getCastKind() == clang::CK_ArrayToPointerDecay) return place(operand).element(index(0));
  if (cast->getCastKind() == clang::CK_FunctionToPointerDecay) return place(operand);
  if (!operand->getType()->isPointerType()) throw noSuchPointer(at(cast));
  if (cast->getCastKind() == clang::CK_BaseToDerived)
    return objects_.asDerived(pointer(operand), cast->getType()->getPointeeType(), at(cast));
  if (!cast->path_empty()) return pointer(operand);
  // A cast may add qualifiers, or lead from rows to their elements.
  const clang::QualType from = operand->getType()->getPointeeType();
  const clang::QualType to = cast->getType()->getPointeeType();
  const auto fromExtents = extentsOf(context_, from);
  const auto toExtents = extentsOf(context_, to);
  const auto agree = [](std::optional<long> a, std::optional<long> b) { return !a || !b || a == b; };
  if (!context_.hasSameUnqualifiedType(context_.getBaseElementType(from), context_.getBaseElementType(to)) ||
      toExtents.size() > fromExtents.size() ||
      !std::equal(toExtents.rbegin(), toExtents.rend(), fromExtents.rbegin(), agree))
    throw NotAKernel{at(cast), "a kernel cannot cast a pointer to another type"};
  Place result = pointer(operand);
  for (size_t rank = fromExtents.size(); rank > toExtents.size(); --rank) {
    result = result.element(index(0));
    result.viaPointer = true;
  }
  return result;
}

Place BodyLowering::pointerArithmetic(const clang::BinaryOperator* binary) {
  const clang::Expr* left = binary->getLHS();
  const clang::Expr* right = binary->getRHS();
  if (binary->isCommaOp()) discard(left);
  if (binary->isCommaOp()) return pointer(right);
  if (right->getType()->isPointerType() && binary->isAdditiveOp()) std::swap(left, right);
  const Location where = at(binary);
  const bool subtracts = binary->getOpcode() == clang::BO_Sub || binary->getOpcode() == clang::BO_SubAssign;
  const auto moved = [&](const Place& from, const ir::Expr& distance) {
    return objects_.advance(from, subtracts ? index(0) - distance : distance, where);
  };
  if (!binary->isAssignmentOp()) {
    Place from = pointer(left);
    const size_t position = builder_.out->size();
    const ir::Expr distance = value(right);
    fixAsOf(position, from.subscripts, false, where);
    return moved(from, distance);
  }
  const Place holder = place(left);
  if (binary->getOpcode() == clang::BO_Assign) {
    objects_.storePointer(holder, pointer(right), at(left));
  } else {
    const ir::Expr distance = value(right);
    objects_.storePointer(holder, moved(objects_.load(holder, where), distance), at(left));
  }
  return objects_.load(holder, where);
}

Place BodyLowering::named(const clang::Expr* name) {
  const clang::ValueDecl* declaration = declarationOf(name);
  if (const std::optional<Place> inClosure = objects_.captured(declaration, at(name))) return *inClosure;
  if (const auto* binding = dyn_cast<clang::BindingDecl>(declaration)) {
    if (builder_.calls.empty() && !isWithin(placed_.context, at(binding), placed_.body)) {
      return objects_.outer(
          binding, Path(binding), name->getType(),
          host::as<long>(host::call(host::word("__builtin_addressof"), {host::word(nameOf(binding))})),
          at(name));
    }
    return place(binding->getBinding());
  }
  if (!isa<clang::VarDecl>(declaration)) throw NotAKernel{at(name), "a kernel cannot hold this object"};
  if (const DistributedArray* array = mapping_.owned(declaration)) {
    if (!llvm::all_of(array->axes, std::mem_fn(&DistributedArray::Axis::isWhole)))
      throw NotAKernel{at(name),
                       fmt::format("it takes the address of a node's part of '{}'", nameOf(declaration))};
    return distributed(*mapping_.find(name), name);
  }
  return objects_.variablePlace(llvm::cast<clang::VarDecl>(declaration), at(name));
}

Place BodyLowering::distributed(const DistributedArray& array, const clang::Expr* name) {
  const Location where = at(name);
  const std::string own = nameOf(array.declaration);
  if (array.isLocal() &&
      !(array.scope->Encloses(placed_.function) && mapping_.isAvailable(array, placed_.directive.where)))
    throw NotAKernel{where, fmt::format("'{}' is aligned in another function", own)};
  host::Code pointer;
  if (array.kind == DistributedArray::Kind::Pointer && name->getType()->isArrayType()) {
    if (builder_.calls.empty()) pointer = host::word(own);
  } else if (array.kind == DistributedArray::Kind::Pointer) {
    const Place holder = place(name);
    const clang::VarDecl* variable = holder.object != nullptr ? holder.object->pointerVariable : nullptr;
    if (variable != nullptr && !objects_.pointers.contains(variable) &&
        !objects_.innerPointers.contains(variable))
      pointer = RT(xmp_rt_load)(host::as<long>(host::addressOf(variable, placed_.point())));
    if (holder.object != nullptr && holder.object->address) pointer = RT(xmp_rt_load)(holder.object->address);
  } else if (array.kind == DistributedArray::Kind::Member) {
    const auto* access = llvm::cast<clang::MemberExpr>(name);
    const Place holder = access->isArrow() ? this->pointer(access->getBase()) : place(access->getBase());
    if (holder.object != nullptr && holder.object->address)
      pointer =
          objects_.addressOfMember(*holder.object, llvm::cast<clang::FieldDecl>(array.declaration), where);
  }
  if (!array.isOwned() && !pointer)
    throw NotAKernel{where, fmt::format("a kernel cannot tell which distributed array '{}' is", own)};
  return arrays_.placeOf(array, name, pointer);
}

}  // namespace xmp
