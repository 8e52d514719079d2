#include "lower/lowering.h"

namespace xmp {
namespace {

using ir::index;

}  // namespace

Place Place::element(ir::Expr subscript) const {
  Place result = *this;
  result.subscripts.push_back(std::move(subscript));
  result.isElement = true;
  return result;
}

Place Place::member(const ir::Field* field) const {
  Place result = *this;
  result.fields.push_back(field);
  result.isElement = false;
  return result;
}

Place Lowering::place(const clang::Expr* expr) {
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
    return member(access->isArrow() ? pointer(access->getBase()) : place(access->getBase()),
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
      return asDerived(place(cast->getSubExpr()), cast->getType(), where);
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
    copy(to, from, expr->getType(), where);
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

Place Lowering::subscripted(const clang::ArraySubscriptExpr* element) {
  const Subscripted use(element);
  const DistributedArray* array = mapping_.find(use.base);
  if (array == nullptr || use.subscripts.size() > array->axes.size()) {
    Place base = pointer(element->getBase());
    const size_t position = out_->size();
    const ir::Expr distance = value(element->getIdx());
    fixAsOf(position, base.subscripts, hasStrictOrder(), at(element));
    return advance(base, distance, at(element));
  }
  if (!llvm::all_of(llvm::drop_begin(array->axes, use.subscripts.size()),
                    std::mem_fn(&DistributedArray::Axis::isWhole)))
    throw NotAKernel{at(element), fmt::format("it takes the address of a node's part of '{}'",
                                              nameOf(array->declaration))};
  Place result = distributed(*array, use.base);
  for (const auto& [axis, subscript] : llvm::enumerate(use.subscripts)) {
    const size_t position = out_->size();
    const ir::Expr stored = storedSubscript(*array, axis, subscript);
    fixAsOf(position, result.subscripts, hasStrictOrder(), at(element));
    result = result.element(ir::cast(ir::kIndex, stored));
  }
  return result;
}

/// A choice between different objects can be read, as a copy, but not written.
Place Lowering::chosenPlace(const clang::ConditionalOperator* choice, bool isCopy) {
  const Location where = at(choice);
  const clang::QualType type = choice->getType();
  const Place chosen = make(nullptr, "chosen", isCopy ? type : context_.getLValueReferenceType(type), where);
  const auto arm = [&](const clang::Expr* each) {
    return blockOf(
        [&] { isCopy ? initialise(chosen, type, each) : storePointer(chosen, place(each), where); });
  };
  const ir::Expr test = condition(choice->getCond());
  ir::Block yes = arm(choice->getTrueExpr());
  out_->push_back(ir::ifThen(test, std::move(yes), arm(choice->getFalseExpr())));
  if (isCopy && choice->isGLValue()) noteOriginals(chosen);
  return isCopy ? chosen : load(chosen, where);
}

void Lowering::noteOriginals(const Place& copy) {
  if (copy.variable == nullptr) return;
  ir::Variables originals;
  ir::forEachNode(ir::only(out_->back()), [&](const ir::Expr& each) {
    if (each->kind != ir::Kind::Ref || each->type != copy.variable->type) return;
    originals.insert(each->variable);
    if (originals_.contains(each->variable))
      originals.insert(originals_[each->variable].begin(), originals_[each->variable].end());
  });
  originals_[copy.variable] = originals;
}

Place Lowering::pointer(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  if (isa<clang::CXXThisExpr>(expr)) return self(where);
  if (const clang::Expr* object = addressTakenBy(expr)) return place(object);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return pointerArithmetic(binary);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return load(chosenPlace(choice, true), where);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->isIncrementDecrementOp()) {
    const Place holder = place(unary->getSubExpr());
    Place old = load(holder, where);
    if (old.isElement) old.subscripts.back() = keep(old.subscripts.back());
    storePointer(holder, advance(old, index(unary->isIncrementOp() ? 1 : -1), where), where);
    return unary->isPostfix() ? old : load(holder, where);
  }
  if (expr->isGLValue()) return load(place(expr), where);
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) return pointerCast(cast);
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return inlineCall(call);
  throw noSuchPointer(at(expr));
}

Place Lowering::pointerCast(const clang::CastExpr* cast) {
  const clang::Expr* operand = cast->getSubExpr();
  if (cast->getCastKind() == clang::CK_ArrayToPointerDecay) return place(operand).element(index(0));
  if (cast->getCastKind() == clang::CK_FunctionToPointerDecay) return place(operand);
  if (!operand->getType()->isPointerType()) throw noSuchPointer(at(cast));
  if (cast->getCastKind() == clang::CK_BaseToDerived)
    return asDerived(pointer(operand), cast->getType()->getPointeeType(), at(cast));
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

Place Lowering::pointerArithmetic(const clang::BinaryOperator* binary) {
  const clang::Expr* left = binary->getLHS();
  const clang::Expr* right = binary->getRHS();
  if (binary->isCommaOp()) discard(left);
  if (binary->isCommaOp()) return pointer(right);
  if (right->getType()->isPointerType() && binary->isAdditiveOp()) std::swap(left, right);
  const Location where = at(binary);
  const bool subtracts = binary->getOpcode() == clang::BO_Sub || binary->getOpcode() == clang::BO_SubAssign;
  const auto moved = [&](const Place& from, const ir::Expr& distance) {
    return advance(from, subtracts ? index(0) - distance : distance, where);
  };
  if (!binary->isAssignmentOp()) {
    Place from = pointer(left);
    const size_t position = out_->size();
    const ir::Expr distance = value(right);
    fixAsOf(position, from.subscripts, false, where);
    return moved(from, distance);
  }
  const Place holder = place(left);
  if (binary->getOpcode() == clang::BO_Assign) {
    storePointer(holder, pointer(right), at(left));
  } else {
    const ir::Expr distance = value(right);
    storePointer(holder, moved(load(holder, where), distance), at(left));
  }
  return load(holder, where);
}

Place Lowering::pointerVariable(const clang::VarDecl* variable, Location where) {
  if (pointers_.contains(variable)) return pointers_[variable];
  if (innerPointers_.contains(variable)) throw noSuchPointer(where);
  if (choices_.aliases.contains(variable)) return pointer(variable->getAnyInitializer());
  const clang::QualType target = variable->getType()->getPointeeType();
  if (!isInPieces(target) && !(target->isRecordType() && listedRoots_.contains(variable)))
    return Place{capture(variable, where)}.element(index(0));
  followed_.insert(variable);
  return outer(
      variable, target,
      "xmp_rt_load((long)" + unit_.addressOf(variable, placed_.function, placed_.directive.where) + ")",
      where);
}

Place Lowering::assignPointer(const clang::VarDecl* variable, const Place& target, Location where) {
  if (mapping_.firstOf(variable) != nullptr) throw NotAKernel{where, "it assigns to an aligned pointer"};
  if (innerPointers_.contains(variable)) return holdPointer(variable, nameOf(variable), target, where);
  if (target.function != nullptr) throw NotAKernel{where, "it points a variable from outside at a function"};
  if (variables_.contains(variable) || followed_.contains(variable))
    throw UserError{
        where,
        fmt::format("iterations share the pointer '{}' and move it; assign it in each iteration before "
                    "using it",
                    nameOf(variable))};
  // One from outside must turn out private, as any scalar must.
  const size_t known = undeclared_.size();
  Place held = holdPointer(variable, nameOf(variable), target, where);
  for (; undeclared_.size() > known; undeclared_.pop_back()) {
    undeclared_.back()->role = ir::Role::Value;
    result_.bindings[undeclared_.back()] = {variable};
  }
  return held;
}

/// Keeps a pointer's subscripts in variables, which the holder's first assignment makes.
Place Lowering::holdPointer(const void* holder, const std::string& name, const Place& target,
                            Location where) {
  const auto [entry, isNew] = pointers_.try_emplace(holder, target);
  Place& held = entry->second;
  if (isNew)
    for (ir::Expr& subscript : held.subscripts)
      subscript = ir::ref(undeclared_.emplace_back(kernel_.add({name, ir::kIndex})));
  if (held.variable != target.variable || held.object != target.object || held.function != target.function ||
      held.fields != target.fields || held.subscripts.size() != target.subscripts.size())
    throw NotAKernel{where, "this pointer may point into more than one array, or to more than one function"};
  held.viaPointer = true;
  // A subscript that stays is not assigned again, so that it can be seen to follow the loop's index.
  std::vector<std::pair<ir::Variable*, ir::Expr>> changes;
  for (const auto& [subscript, assigned] : llvm::zip(held.subscripts, target.subscripts))
    if (assigned->variable != subscript->variable)
      changes.emplace_back(subscript->variable, isNew ? assigned : keep(assigned));
  for (const auto& [variable, assigned] : changes) store({variable}, assigned, where);
  return held;
}

Place Lowering::advance(Place from, const ir::Expr& distance, Location where) {
  if (ir::constantOf(distance) == 0) return from;
  if (Object* first = from.object;
      first != nullptr && !first->address.empty() && first->type->isRecordType()) {
    if (!first->asArray) first->asArray = outerArray(first->named, first->type, first->address, "-1", where);
    from = *first->asArray;
  }
  if (!from.isElement)
    throw NotAKernel{where, "this pointer arithmetic leaves the object that the pointer points to"};
  from.subscripts.back() = from.subscripts.back() + distance;
  return from;
}

ir::Expr Lowering::refTo(const Place& place, Location where) {
  if (place.variable == nullptr) throw NotAKernel{where, "a kernel cannot use a pointer as a number"};
  return ir::make({.kind = ir::Kind::Ref,
                   .type = place.fields.empty() ? place.variable->type : place.fields.back()->type,
                   .operands = place.subscripts,
                   .variable = place.variable,
                   .fields = place.fields,
                   .viaPointer = place.viaPointer,
                   .where = where});
}

void Lowering::store(const Place& place, const ir::Expr& value, Location where) {
  const ir::Expr target = refTo(place, where);
  const ir::Variable* variable = place.variable;
  if (variable->role == ir::Role::Index)
    throw UserError{where, fmt::format("the loop over '{0}' cannot change '{0}'", variable->name)};
  if (frozen_.contains(variable))
    throw NotAKernel{where, fmt::format("it changes '{}' while a reference may or may not lead to it; take a "
                                        "copy instead of the reference",
                                        variable->name)};
  // Unlike a variable's, a member's later uses cannot be seen, so it is not made private unasked.
  if (variable->role == ir::Role::Value && result_.bindings.contains(variable) &&
      !result_.bindings[variable].address.empty())
    throw NotAKernel{
        where,
        fmt::format("iterations share '{}' and write it; list it in a 'reduction' or a 'private' clause",
                    variable->name)};
  if (result_.bindings.contains(variable)) ++result_.stores[result_.bindings[variable].variable];
  // This comes first, so that a loop still ends in its counter's step.
  keepLastValue(place, value, where);
  out_->push_back(ir::assign(target, value));
}

}  // namespace xmp
