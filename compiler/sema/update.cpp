#include "sema/update.h"

#include <map>

namespace xmp {
namespace {

/// An operator or a library function of two operands, which need not be an update's.
struct Operation {
  llvm::StringRef name;
  const clang::Expr* left = nullptr;
  const clang::Expr* right = nullptr;
  const clang::Expr* unordered =
      nullptr;  ///< What a maximum or minimum gives if either is a NaN. Null: the other.
};

/// `a > b ? a : b` and its like.
Operation extremeOf(const clang::ASTContext& context, const clang::Expr* condition, const clang::Expr* yes,
                    const clang::Expr* no) {
  const auto* test = dyn_cast<clang::BinaryOperator>(unwrapped(condition)->IgnoreParenImpCasts());
  if (test == nullptr || !test->isRelationalOp() || test->HasSideEffects(context)) return {};
  const auto takes = [&](const clang::Expr* first, const clang::Expr* second) {
    return isSameObject(context, first, yes) && isSameObject(context, second, no);
  };
  const bool takesLeft = takes(test->getLHS(), test->getRHS());
  if (!takesLeft && !takes(test->getRHS(), test->getLHS())) return {};
  return {test->getOpcodeStr().starts_with(">") == takesLeft ? "max" : "min", test->getLHS(), test->getRHS(),
          no};
}

Operation operationOf(const clang::ASTContext& context, const clang::Expr* expr) {
  expr = unwrapped(expr->IgnoreParenImpCasts());
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr))
    return {binary->getOpcodeStr(), binary->getLHS(), binary->getRHS()};
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
    return extremeOf(context, choice->getCond(), choice->getTrueExpr(), choice->getFalseExpr());
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  if (calleeOf(call) == nullptr || call->getNumArgs() != 2 ||
      (call->getBuiltinCallee() == 0 && !isInSystemHeader(context, calleeOf(call)->getLocation())))
    return {};
  const llvm::StringRef name = identifierOf(calleeOf(call));
  return {name.trim('f'), call->getArg(0), call->getArg(1),
          name.starts_with("f") ? nullptr : call->getArg(0)};
}

const clang::Stmt* withoutBraces(const clang::Stmt* statement) {
  const auto* block = dyn_cast<clang::CompoundStmt>(statement);
  return block != nullptr && block->size() == 1 ? withoutBraces(block->body_front()) : statement;
}

/// Null unless a statement is a plain assignment.
const clang::BinaryOperator* assignmentOf(const clang::Stmt* statement) {
  const auto* expr = dyn_cast<clang::Expr>(withoutBraces(statement));
  const auto* assignment =
      dyn_cast_or_null<clang::BinaryOperator>(expr != nullptr ? unwrapped(expr) : nullptr);
  return assignment != nullptr && assignment->getOpcode() == clang::BO_Assign ? assignment : nullptr;
}

/// `{ v = x; x += e; }`, or the same in the other order.
Update captureOf(const clang::ASTContext& context, const clang::CompoundStmt* block) {
  for (const bool capturesNew : {false, true}) {
    const clang::BinaryOperator* copy = assignmentOf(capturesNew ? block->body_back() : block->body_front());
    const auto* change = dyn_cast<clang::Expr>(capturesNew ? block->body_front() : block->body_back());
    const clang::Expr* target = change != nullptr ? assignedBy(unwrapped(change)) : nullptr;
    if (copy == nullptr || target == nullptr || !isSameObject(context, copy->getRHS(), target)) continue;
    std::optional<Update> update = updateOf(context, change);
    if (!update || update->captured != nullptr || update->op >= XMP_RT_MAX ||
        (variableOf(copy->getLHS()) != nullptr && mentions(change, variableOf(copy->getLHS()))))
      continue;
    update->captured = copy->getLHS();
    update->capturesNew = capturesNew;
    return *update;
  }
  throw UserError{at(block), "expected a capture, such as '{ v = x; x += e; }'"};
}

}  // namespace

std::optional<Update> plainUpdateOf(const clang::ASTContext& context, const clang::Stmt* statement) try {
  return updateOf(context, statement);
} catch (const UserError&) {
  return std::nullopt;
}

std::optional<Update> updateOf(const clang::ASTContext& context, const clang::Stmt* statement) {
  static const std::map<llvm::StringRef, xmp_rt_operator> kOperators{
      {"+", XMP_RT_SUM},    {"-", XMP_RT_SUM},     {"*", XMP_RT_PRODUCT}, {"&", XMP_RT_BIT_AND},
      {"|", XMP_RT_BIT_OR}, {"^", XMP_RT_BIT_XOR}, {"max", XMP_RT_MAX},   {"min", XMP_RT_MIN}};
  statement = withoutBraces(statement);
  if (const auto* block = dyn_cast<clang::CompoundStmt>(statement); block != nullptr && block->size() == 2)
    return captureOf(context, block);
  const auto* expr = dyn_cast<clang::Expr>(statement);
  if (expr != nullptr) expr = unwrapped(expr);
  if (llvm::isa_and_nonnull<clang::CXXOperatorCallExpr>(expr)) return std::nullopt;
  const clang::Expr* target = expr != nullptr ? assignedBy(expr) : nullptr;
  if (const auto* capture = dyn_cast_or_null<clang::BinaryOperator>(expr);
      capture != nullptr && capture->getOpcode() == clang::BO_Assign)
    if (const clang::Expr* inner = capture->getRHS()->IgnoreParenImpCasts(); assignedBy(inner) != nullptr) {
      std::optional<Update> update = updateOf(context, inner);
      if (!update || update->captured != nullptr || (update->op >= XMP_RT_MAX))
        throw UserError{at(inner), "expected a capture, such as 'v = x++' or 'v = x += e'"};
      const auto* step = dyn_cast<clang::UnaryOperator>(inner);
      update->captured = target;
      update->capturesNew = step == nullptr || step->isPrefix();
      return update;
    }
  Operation operation;
  if (target != nullptr) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(expr);
    if (assignment == nullptr)
      return Update{target, XMP_RT_SUM, nullptr, llvm::cast<clang::UnaryOperator>(expr)->isDecrementOp()};
    operation = assignment->isCompoundAssignmentOp()
                    ? Operation{assignment->getOpcodeStr().drop_back(), target, assignment->getRHS()}
                    : operationOf(context, assignment->getRHS());
  }
  if (const auto* choice = dyn_cast<clang::IfStmt>(statement);
      choice != nullptr && choice->getElse() == nullptr && choice->getInit() == nullptr &&
      choice->getCond() != nullptr)
    if (const clang::BinaryOperator* assignment = assignmentOf(choice->getThen())) {
      target = assignment->getLHS();
      operation = extremeOf(context, choice->getCond(), assignment->getRHS(), target);
    }
  if (const auto known = kOperators.find(operation.name); known != kOperators.end()) {
    const bool subtracts = operation.name == "-";
    xmp_rt_operator op = known->second;
    const bool replacesNan =
        target->getType()->isRealFloatingType() &&
        (operation.unordered == nullptr || !isSameObject(context, target, operation.unordered));
    if (replacesNan && op == XMP_RT_MAX) op = XMP_RT_FMAX;
    if (replacesNan && op == XMP_RT_MIN) op = XMP_RT_FMIN;
    if (isSameObject(context, target, operation.left)) return Update{target, op, operation.right, subtracts};
    if (!subtracts && isSameObject(context, target, operation.right))
      return Update{target, op, operation.left};
  }
  throw UserError{
      at(statement),
      "expected an update, such as 'x += e', 'x++' or 'x = fmax(x, e)', by +, -, *, &, |, ^, max or min"};
}

}  // namespace xmp
