#include "lower/body/body.h"

namespace xmp {
namespace {

using ir::Op;

ir::Expr arithmetic(clang::BinaryOperatorKind op, const ir::Expr& left, const ir::Expr& right) {
  return ir::binary(ir::findOp(ir::Kind::Binary, clang::BinaryOperator::getOpcodeStr(op)), left,
                    ir::cast(left->type, right));
}

}  // namespace

ir::Expr BodyLowering::value(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  const ir::Type type = types_.typeOf(expr->getType(), where);
  if (type.record != nullptr) throw NotAKernel{where, "a kernel cannot hold this expression"};
  if (clang::Expr::EvalResult known; expr->EvaluateAsRValue(known, context_) && !known.HasSideEffects) {
    if (known.Val.isInt()) return ir::constant(type, known.Val.getInt().extOrTrunc(64).getSExtValue());
    if (known.Val.isFloat()) return ir::real(type, realOf(known.Val.getFloat()));
  }
  if (assignedBy(expr) != nullptr) return update(expr, true);
  if (const ir::Expr real = realOfComplex(expr)) return types_.convert(expr->getType(), real, where);
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr && cast->getCastKind() == clang::CK_PointerToBoolean)
    return ir::cast(type, isNotNull(cast->getSubExpr()));
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr && cast->getCastKind() != clang::CK_LValueBitCast &&
      cast->getCastKind() != clang::CK_LValueToRValueBitCast)
    return cast->getCastKind() == clang::CK_LValueToRValue
               ? value(cast->getSubExpr())
               : types_.convert(expr->getType(), value(cast->getSubExpr()), where);
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr); list != nullptr && list->getNumInits() == 1)
    return value(list->getInit(0));
  if (isa<clang::MemberExpr>(expr) || (expr->isGLValue() && !isa<clang::ConditionalOperator>(expr)))
    return refTo(place(expr), where);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) return unaryValue(unary);
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) return ir::cast(type, binaryValue(binary));
  if (const auto* conditional = dyn_cast<clang::ConditionalOperator>(expr))
    return conditionalValue(conditional);
  if (const auto* call = dyn_cast<clang::CallExpr>(expr))
    return ir::cast(type, calleeOf(call) == nullptr || calleeOf(call)->hasBody()
                              ? refTo(inlineCall(call), where)
                              : libraryValue(call));
  if (const auto* braces = dyn_cast<clang::StmtExpr>(expr)) {
    const clang::CompoundStmt* body = braces->getSubStmt();
    sequence({body->body_begin(), body->body_end() - 1}, [] {});
    if (const auto* last = dyn_cast<clang::Expr>(body->body_back())) return value(last);
  }
  throw NotAKernel{where, "a kernel cannot hold this expression"};
}

void BodyLowering::discard(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const clang::QualType type = expr->getType();
  const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
  if (!expr->HasSideEffects(context_)) return;
  if (isa<clang::CXXThrowExpr>(expr)) throw NotAKernel{at(expr), "a kernel cannot throw"};
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr); cast != nullptr && type->isVoidType()) {
    discard(cast->getSubExpr());
  } else if (binary != nullptr && binary->isCommaOp()) {
    discard(binary->getLHS());
    discard(binary->getRHS());
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    const ir::Expr test = condition(choice->getCond());
    ir::Block yes = builder_.blockOf([&] { discard(choice->getTrueExpr()); });
    ir::Block no = builder_.blockOf([&] { discard(choice->getFalseExpr()); });
    builder_.add(ir::ifThen(test, std::move(yes), std::move(no)));
  } else if (const auto* braces = dyn_cast<clang::StmtExpr>(expr)) {
    statement(braces->getSubStmt());
  } else if (const auto* call = dyn_cast<clang::CallExpr>(expr);
             call != nullptr && (call->isGLValue() || type->isScalarType() == type->isPointerType())) {
    if (!wholeObjectCall(call)) inlineCall(call);
  } else if (type->isPointerType()) {
    pointer(expr);
  } else if (type->isAnyComplexType()) {
    complexValue(expr);
  } else if (type->isRecordType()) {
    place(expr);
  } else if (assignedBy(expr) != nullptr) {
    update(expr, false);
  } else {
    value(expr);
  }
}

ir::Expr BodyLowering::unaryValue(const clang::UnaryOperator* unary) {
  const clang::Expr* operand = unary->getSubExpr();
  switch (unary->getOpcode()) {
    case clang::UO_Plus: return value(operand);
    case clang::UO_Minus: return ir::unary(Op::Neg, value(operand));
    case clang::UO_Not: return ir::unary(Op::Complement, value(operand));
    case clang::UO_LNot: return ir::cast(ir::kInt, ir::unary(Op::Not, condition(operand)));
    default: throw NotAKernel{at(unary), "a kernel cannot hold this operator"};
  }
}

ir::Expr BodyLowering::binaryValue(const clang::BinaryOperator* binary) {
  if (binary->isLogicalOp()) return logicalValue(binary);
  if (binary->isCommaOp()) {
    discard(binary->getLHS());
    return value(binary->getRHS());
  }
  if (!binary->getLHS()->getType()->isPointerType()) {
    const auto [left, right] = operandValues(binary);
    return arithmetic(binary->getOpcode(), left, right);
  }
  for (const auto& [tested, other] :
       {std::pair(binary->getLHS(), binary->getRHS()), {binary->getRHS(), binary->getLHS()}})
    if (binary->isEqualityOp() && !other->HasSideEffects(context_) &&
        other->IgnoreParenImpCasts()->isNullPointerConstant(
            context_, clang::Expr::NPC_ValueDependentIsNotNull) != clang::Expr::NPCK_NotNull) {
      const ir::Expr isGiven = isNotNull(tested);
      return binary->getOpcode() == clang::BO_NE ? isGiven : ir::unary(Op::Not, isGiven);
    }
  const Place left = pointer(binary->getLHS());
  const Place right = pointer(binary->getRHS());
  if (left.object != nullptr && right.object != nullptr && binary->isEqualityOp() &&
      (!left.object->address || !right.object->address))
    return ir::constant(ir::kTruth,
                        (left.object == right.object) == (binary->getOpcode() == clang::BO_EQ) ? 1 : 0);
  if (left.variable != right.variable || left.subscripts.size() != right.subscripts.size() ||
      left.fields != right.fields || !left.isElement)
    throw NotAKernel{at(binary), "a kernel can compare only pointers into one array"};
  const auto position = [](const Place& place) {
    std::vector<ir::Expr> extents;
    for (const ir::Dimension& dimension : place.variable->dimensions) extents.push_back(dimension.extent);
    for (const ir::Field* field : place.fields)
      llvm::transform(field->extents, std::back_inserter(extents), ir::index);
    ir::Expr flat = ir::index(0);
    for (const auto& [axis, subscript] : llvm::enumerate(place.subscripts))
      flat = (axis == 0 ? flat : flat * extents[axis]) + subscript;
    return flat;
  };
  return arithmetic(binary->getOpcode(), position(left), position(right));
}

/// Each of a kernel's pointers keeps to one array, so only the host's pointer to that can be null.
ir::Expr BodyLowering::isNotNull(const clang::Expr* expr) {
  for (const clang::ImplicitCastExpr* cast = nullptr;
       (cast = dyn_cast<clang::ImplicitCastExpr>(unwrapped(expr))) != nullptr &&
       cast->getCastKind() == clang::CK_BitCast;)
    expr = cast->getSubExpr();
  const Place target = pointer(expr);
  if (target.variable == nullptr || target.variable->isDistributed)
    throw NotAKernel{at(expr), "a kernel cannot tell whether this pointer is null"};
  return target.variable->isPointer ? ir::cast(ir::kTruth, inputs_.addressOf(target.variable, at(expr)))
                                    : ir::constant(ir::kTruth, 1);
}

ir::Expr BodyLowering::logicalValue(const clang::BinaryOperator* binary) {
  const ir::Expr left = condition(binary->getLHS());
  ir::Expr right;
  ir::Block steps = builder_.blockOf([&] { right = condition(binary->getRHS()); });
  if (steps.empty()) return arithmetic(binary->getOpcode(), left, right);
  ir::Expr result = builder_.keep(left);
  steps.push_back(ir::assign(result, right));
  builder_.add(ir::ifThen(binary->getOpcode() == clang::BO_LAnd ? result : ir::unary(Op::Not, result),
                          std::move(steps)));
  return result;
}

ir::Expr BodyLowering::conditionalValue(const clang::ConditionalOperator* conditional) {
  const ir::Expr test = condition(conditional->getCond());
  ir::Expr yes;
  ir::Expr no;
  ir::Block yesSteps = builder_.blockOf([&] { yes = value(conditional->getTrueExpr()); });
  ir::Block noSteps = builder_.blockOf([&] { no = value(conditional->getFalseExpr()); });
  if (yesSteps.empty() && noSteps.empty()) return ir::select(test, yes, no);
  ir::Expr result =
      refTo({objects_.local("chosen", conditional->getType(), at(conditional))}, at(conditional));
  yesSteps.push_back(ir::assign(result, yes));
  noSteps.push_back(ir::assign(result, no));
  builder_.add(ir::ifThen(test, std::move(yesSteps), std::move(noSteps)));
  return result;
}

/// An assignment, increment or decrement of a number.
ir::Expr BodyLowering::update(const clang::Expr* expr, bool isUsed) {
  const clang::Expr* target = assignedBy(expr);
  const Location where = at(target->IgnoreParens()->getBeginLoc());
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  const auto* assignment = dyn_cast<clang::BinaryOperator>(expr);
  std::vector<ir::Expr> right;
  const Place changed =
      unary != nullptr ? place(target)
                       : assignmentTarget(assignment, [&] { right = {value(assignment->getRHS())}; }, right);
  ir::Expr old = refTo(changed, where);
  ir::Expr result;
  if (unary != nullptr) {
    if (isUsed && unary->isPostfix()) old = builder_.keep(old);
    const ir::Expr promoted = old->type.bytes() < 4 ? ir::cast(ir::kInt, old) : old;
    result = arithmetic(unary->isIncrementOp() ? clang::BO_Add : clang::BO_Sub, promoted, ir::index(1));
  } else {
    result = right.front();
  }
  if (const auto* compound = dyn_cast<clang::CompoundAssignOperator>(expr))
    result = arithmetic(clang::BinaryOperator::getOpForCompoundAssignment(compound->getOpcode()),
                        ir::cast(types_.typeOf(compound->getComputationLHSType(), where), old), result);
  result = types_.convert(target->getType(), result, where);
  if (isUsed && result->kind != ir::Kind::Constant) result = builder_.keep(result);
  objects_.store(changed, result, where);
  return unary != nullptr && unary->isPostfix() ? old : result;
}

}  // namespace xmp
