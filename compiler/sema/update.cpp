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
Operation extremeOf(const clang::ASTContext& context, const clang::ConditionalOperator* choice) {
  const auto* test = dyn_cast<clang::BinaryOperator>(choice->getCond()->IgnoreParenImpCasts());
  if (test == nullptr || !test->isRelationalOp() || choice->HasSideEffects(context)) return {};
  const auto takes = [&](const clang::Expr* first, const clang::Expr* second) {
    return isSameObject(context, first, choice->getTrueExpr()) &&
           isSameObject(context, second, choice->getFalseExpr());
  };
  const bool takesLeft = takes(test->getLHS(), test->getRHS());
  if (!takesLeft && !takes(test->getRHS(), test->getLHS())) return {};
  return {test->getOpcodeStr().starts_with(">") == takesLeft ? "max" : "min", test->getLHS(), test->getRHS(),
          choice->getFalseExpr()};
}

Operation operationOf(const clang::ASTContext& context, const clang::Expr* expr) {
  expr = unwrapped(expr->IgnoreParenImpCasts());
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr))
    return {binary->getOpcodeStr(), binary->getLHS(), binary->getRHS()};
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) return extremeOf(context, choice);
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  if (calleeOf(call) == nullptr || call->getNumArgs() != 2 ||
      (call->getBuiltinCallee() == 0 && !isInSystemHeader(context, calleeOf(call)->getLocation())))
    return {};
  const llvm::StringRef name = identifierOf(calleeOf(call));
  return {name.trim('f'), call->getArg(0), call->getArg(1),
          name.starts_with("f") ? nullptr : call->getArg(0)};
}

}  // namespace

std::optional<Update> updateOf(const clang::ASTContext& context, const clang::Stmt* statement) {
  static const std::map<llvm::StringRef, xmp_rt_operator> kOperators{
      {"+", XMP_RT_SUM},    {"-", XMP_RT_SUM},     {"*", XMP_RT_PRODUCT}, {"&", XMP_RT_BIT_AND},
      {"|", XMP_RT_BIT_OR}, {"^", XMP_RT_BIT_XOR}, {"max", XMP_RT_MAX},   {"min", XMP_RT_MIN}};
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
