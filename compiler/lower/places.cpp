#include "lower/lowering.h"

namespace xmp {
namespace {

using ir::index;

NotAKernel noSuchPointer(const clang::Expr* expr) {
  return {at(expr), "a kernel cannot tell which array this pointer points into"};
}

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
  expr = expr->IgnoreParens();
  if (expr->getType()->isPointerType()) throw noSuchPointer(expr);
  if (isa<clang::DeclRefExpr>(expr) && variableOf(expr) != nullptr)
    return {capture(variableOf(expr), at(expr))};
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
    const Place base = pointer(element->getBase());
    return advance(base, storedSubscript(element), at(expr));
  }
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
    const Place base = member->isArrow() ? pointer(member->getBase()) : place(member->getBase());
    const auto* field = llvm::cast<clang::FieldDecl>(member->getMemberDecl());
    return base.member(
        &typeOf(context_.getRecordType(field->getParent()), at(expr)).record->fields[field->getFieldIndex()]);
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
      unary != nullptr && unary->getOpcode() == clang::UO_Deref)
    return pointer(unary->getSubExpr());
  if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(expr)) {
    Place made{local("literal", expr->getType(), at(expr))};
    initialise(made, expr->getType(), literal->getInitializer());
    return made;
  }
  return recordValue(expr);
}

/// Where a struct that is not an lvalue can be read.
Place Lowering::recordValue(const clang::Expr* expr) {
  const clang::QualType type = expr->getType();
  if (!type->isRecordType())
    throw NotAKernel{at(expr), isa<clang::StringLiteral>(expr) ? "a kernel cannot hold a string"
                                                               : "a kernel cannot hold this object"};
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr && cast->getCastKind() != clang::CK_ToUnion)
    return place(cast->getSubExpr());
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return inlineCall(call);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) {
    if (binary->isCommaOp()) discard(binary->getLHS());
    Place from = place(binary->getRHS());
    if (binary->isAssignmentOp()) copy(place(binary->getLHS()), from, type, at(expr));
    return from;
  }
  const auto* choice = dyn_cast<clang::ConditionalOperator>(expr);
  if (choice == nullptr) throw NotAKernel{at(expr), "a kernel cannot hold this expression"};
  Place chosen{local("chosen", type, at(expr))};
  const ir::Expr test = condition(choice->getCond());
  ir::Block yes = blockOf([&] { initialise(chosen, type, choice->getTrueExpr()); });
  ir::Block no = blockOf([&] { initialise(chosen, type, choice->getFalseExpr()); });
  out_->push_back(ir::ifThen(test, std::move(yes), std::move(no)));
  return chosen;
}

Place Lowering::pointer(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr)) return pointerCast(cast);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return pointerArithmetic(binary);
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return inlineCall(call);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    pointers_.erase(expr);
    const ir::Expr test = condition(choice->getCond());
    ir::Block yes = blockOf([&] { holdPointer(expr, "chosen", pointer(choice->getTrueExpr()), at(expr)); });
    ir::Block no = blockOf([&] { holdPointer(expr, "chosen", pointer(choice->getFalseExpr()), at(expr)); });
    out_->push_back(ir::ifThen(test, std::move(yes), std::move(no)));
    return pointers_.at(expr);
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  if (unary == nullptr) throw noSuchPointer(expr);
  if (unary->getOpcode() == clang::UO_AddrOf) return place(unary->getSubExpr());
  if (!unary->isIncrementDecrementOp()) throw noSuchPointer(expr);
  Place old = pointerVariable(unary->getSubExpr());
  if (old.isElement) old.subscripts.back() = keep(old.subscripts.back());
  const Place moved =
      assignPointer(unary->getSubExpr(), advance(old, index(unary->isIncrementOp() ? 1 : -1), at(expr)));
  return unary->isPostfix() ? old : moved;
}

Place Lowering::pointerCast(const clang::CastExpr* cast) {
  const clang::Expr* operand = cast->getSubExpr();
  if (cast->getCastKind() == clang::CK_ArrayToPointerDecay) return place(operand).element(index(0));
  if (cast->getCastKind() == clang::CK_LValueToRValue) return pointerVariable(operand);
  if (!operand->getType()->isPointerType()) throw noSuchPointer(cast);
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
  if (binary->getOpcode() == clang::BO_Assign) return assignPointer(left, pointer(right));
  if (right->getType()->isPointerType()) std::swap(left, right);
  const bool subtracts = binary->getOpcode() == clang::BO_Sub || binary->getOpcode() == clang::BO_SubAssign;
  const Place from = binary->isAssignmentOp() ? pointerVariable(left) : pointer(left);
  const Place moved = advance(from, subtracts ? index(0) - value(right) : value(right), at(binary));
  return binary->isAssignmentOp() ? assignPointer(left, moved) : moved;
}

Place Lowering::pointerVariable(const clang::Expr* lvalue) {
  const clang::VarDecl* variable = variableOf(lvalue);
  if (pointers_.contains(variable)) return pointers_[variable];
  if (variable == nullptr || innerPointers_.contains(variable)) throw noSuchPointer(lvalue);
  return Place{capture(variable, at(lvalue))}.element(index(0));
}

Place Lowering::assignPointer(const clang::Expr* lvalue, const Place& target) {
  const clang::VarDecl* variable = variableOf(lvalue);
  if (variable == nullptr) throw noSuchPointer(lvalue);
  if (innerPointers_.contains(variable)) return holdPointer(variable, nameOf(variable), target, at(lvalue));
  if (variables_.contains(variable))
    throw UserError{
        at(lvalue),
        fmt::format("iterations share the pointer '{}' and move it; assign it in each iteration before "
                    "using it",
                    nameOf(variable))};
  // One from outside must turn out private, as any scalar must.
  const size_t known = undeclared_.size();
  Place held = holdPointer(variable, nameOf(variable), target, at(lvalue));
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
  if (held.variable != target.variable || held.fields != target.fields ||
      held.subscripts.size() != target.subscripts.size())
    throw NotAKernel{where, "this pointer may point into more than one array"};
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
  if (!from.isElement)
    throw NotAKernel{where, "this pointer arithmetic leaves the object that the pointer points to"};
  from.subscripts.back() = from.subscripts.back() + distance;
  return from;
}

ir::Expr Lowering::refTo(const Place& place, Location where) {
  return ir::make({.kind = ir::Kind::Ref,
                   .type = place.fields.empty() ? place.variable->type : place.fields.back()->type,
                   .operands = place.subscripts,
                   .variable = place.variable,
                   .fields = place.fields,
                   .viaPointer = place.viaPointer,
                   .where = where});
}

void Lowering::store(const Place& place, const ir::Expr& value, Location where) {
  if (place.variable->role == ir::Role::Index)
    throw UserError{where, fmt::format("the loop over '{0}' cannot change '{0}'", place.variable->name)};
  out_->push_back(ir::assign(refTo(place, where), value));
}

/// Walks objects of one type side by side.
void Lowering::forEachScalar(clang::QualType type, const std::vector<Place>& places,
                             const std::function<void(const std::vector<Place>&)>& action, Location where) {
  const auto visit = [&](clang::QualType partType, const auto& partOf) {
    std::vector<Place> parts(places.size());
    llvm::transform(places, parts.begin(), partOf);
    forEachScalar(partType, parts, action, where);
  };
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    ir::Variable* element = kernel_.add({"element", ir::kIndex, ir::Role::Index});
    ir::Block body = blockOf([&] {
      visit(array->getElementType(), [&](const Place& each) { return each.element(ir::ref(element)); });
    });
    out_->push_back(ir::forLoop(element, index(0), index(array->getSExtSize()), index(1), std::move(body)));
  } else if (type->isRecordType()) {
    const ir::Record& record = *typeOf(type, where).record;
    for (const clang::FieldDecl* field : type->getAsRecordDecl()->fields())
      visit(field->getType(),
            [&](const Place& each) { return each.member(&record.fields[field->getFieldIndex()]); });
  } else {
    action(places);
  }
}

void Lowering::clear(const Place& to, clang::QualType type, Location where) {
  forEachScalar(type, {to}, [&](const std::vector<Place>& one) { store(one[0], index(0), where); }, where);
}

void Lowering::copy(const Place& to, const Place& from, clang::QualType type, Location where) {
  forEachScalar(
      type, {to, from}, [&](const std::vector<Place>& pair) { store(pair[0], refTo(pair[1], where), where); },
      where);
}

void Lowering::initialise(const Place& to, clang::QualType type, const clang::Expr* init) {
  const Location where = at(init);
  const auto* list = dyn_cast<clang::InitListExpr>(init);
  if (isa<clang::ImplicitValueInitExpr>(init) || (list != nullptr && list->getNumInits() == 0))
    return clear(to, type, where);
  if (list == nullptr)
    return type->isScalarType() ? store(to, value(init), where) : copy(to, place(init), type, where);
  if (list->isTransparent() || type->isScalarType()) return initialise(to, type, list->getInit(0));
  if (const auto* array = context_.getAsConstantArrayType(type)) {
    if (list->getNumInits() < array->getZExtSize()) clear(to, type, where);
    for (const auto& [position, each] : llvm::enumerate(list->inits()))
      initialise(to.element(index(static_cast<long>(position))), array->getElementType(), each);
    return;
  }
  const ir::Record& record = *typeOf(type, where).record;
  for (const auto& [field, each] : llvm::zip(type->getAsRecordDecl()->fields(), list->inits()))
    initialise(to.member(&record.fields[field->getFieldIndex()]), field->getType(), each);
}

}  // namespace xmp
