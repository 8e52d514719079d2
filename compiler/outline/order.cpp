#include "outline/order.h"

namespace xmp::outline {
namespace {

/// Those whose order the language leaves open.
llvm::ArrayRef<const clang::Expr*> looseArgumentsOf(const clang::ASTContext& context,
                                                    const clang::Stmt* code) {
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(code);
      made != nullptr && !made->isListInitialization())
    return {made->getArgs(), made->getNumArgs()};
  const auto* call = dyn_cast<clang::CallExpr>(code);
  if (call == nullptr || (call->getBuiltinCallee() != 0 &&
                          !context.BuiltinInfo.isPredefinedLibFunction(call->getBuiltinCallee())))
    return {};
  const llvm::ArrayRef<const clang::Expr*> all(call->getArgs(), call->getNumArgs());
  const auto* overloaded = dyn_cast<clang::CXXOperatorCallExpr>(call);
  if (overloaded == nullptr) return all;
  if (overloaded->getOperator() == clang::OO_Call) return all.drop_front();
  const bool isOrdered =
      overloaded->isAssignmentOp() ||
      llvm::is_contained({clang::OO_LessLess, clang::OO_GreaterGreater, clang::OO_AmpAmp, clang::OO_PipePipe,
                          clang::OO_Comma, clang::OO_ArrowStar, clang::OO_Subscript},
                         overloaded->getOperator());
  return isOrdered ? all.take_front(0) : all;
}

/// That of a member function's call, which comes before the arguments. Null for other calls.
const clang::Expr* objectOf(const clang::Stmt* call) {
  if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(call))
    return member->getImplicitObjectArgument();
  const auto* overloaded = dyn_cast<clang::CXXOperatorCallExpr>(call);
  return overloaded != nullptr && overloaded->getOperator() == clang::OO_Call ? overloaded->getArg(0)
                                                                              : nullptr;
}

/// Null if the order makes no difference.
clang::Stmt* withArgumentsReversed(Syntax& syntax, clang::Stmt* call) {
  clang::ASTContext& context = syntax.context;
  // Such an operator, as `a != b` that calls `==`, must hold a plain call.
  if (auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(call)) {
    auto* plain = new (context)
        clang::ParenExpr(rewritten->getBeginLoc(), rewritten->getEndLoc(), rewritten->getSemanticForm());
    reverseArguments(syntax, plain);
    return plain;
  }
  std::vector<const clang::Expr*> arguments = looseArgumentsOf(context, call);
  std::erase_if(arguments, [&](const clang::Expr* each) {
    return isa<clang::CXXDefaultArgExpr>(each) || each->isValueDependent() || each->isEvaluatable(context) ||
           (each->isPRValue() && !each->getType().isTriviallyCopyableType(context));
  });
  if (arguments.size() < 2 ||
      llvm::none_of(arguments, [&](const clang::Expr* each) { return each->HasSideEffects(context); }))
    return nullptr;
  const clang::Expr* object = objectOf(call);
  // Such an expression evaluates its parts in turn, and each opaque value only once.
  std::vector<clang::Expr*> parts{llvm::cast<clang::Expr>(call)};
  bool hasObject = false;
  syntax.replaceIn(call, [&](clang::Stmt* child) -> clang::Stmt* {
    if (child != object && !llvm::is_contained(arguments, child)) return withArgumentsReversed(syntax, child);
    auto* source = llvm::cast_or_null<clang::Expr>(withArgumentsReversed(syntax, child));
    if (source == nullptr) reverseArguments(syntax, source = llvm::cast<clang::Expr>(child));
    auto* value = new (context) clang::OpaqueValueExpr(
        source->getExprLoc(), source->getType(), source->getValueKind(), source->getObjectKind(), source);
    parts.insert(parts.begin() + (hasObject ? 1 : 0), value);
    hasObject |= child == object;
    return value;
  });
  return clang::PseudoObjectExpr::Create(context, parts.back(), parts, parts.size() - 1);
}

/// The scalars that an operand assigns, or lets a callee assign.
std::vector<const clang::VarDecl*> changedBy(const clang::Expr* operand) {
  std::vector<const clang::VarDecl*> changed;
  const auto add = [&](const clang::Expr* object) {
    if (object != nullptr && isa<clang::DeclRefExpr>(object->IgnoreParens()) &&
        variableOf(object) != nullptr && object->getType()->isScalarType() &&
        !object->getType().isConstQualified())
      changed.push_back(variableOf(object));
  };
  forEach<clang::Expr>(operand, [&](const clang::Expr* each) {
    add(assignedBy(each));
    const auto* call = dyn_cast<clang::CallExpr>(each);
    for (unsigned at = 0; call != nullptr && at < call->getNumArgs(); ++at) {
      const auto* address = dyn_cast<clang::UnaryOperator>(call->getArg(at));
      add(address != nullptr && address->getOpcode() == clang::UO_AddrOf ? address->getSubExpr()
                                                                         : call->getArg(at));
    }
  });
  return changed;
}

/// What a call reads, it reads in its turn.
bool readsOutsideCalls(const clang::Stmt* code, const clang::VarDecl* variable) {
  if (code == nullptr || isa<clang::CallExpr>(code)) return false;
  const auto* read = dyn_cast<clang::ImplicitCastExpr>(code);
  return (read != nullptr && read->getCastKind() == clang::CK_LValueToRValue &&
          variableOf(read->getSubExpr()) == variable) ||
         llvm::any_of(code->children(),
                      [&](const clang::Stmt* part) { return readsOutsideCalls(part, variable); });
}

const clang::VarDecl* findUnsequenced(const clang::Stmt* code) {
  const clang::VarDecl* found = nullptr;
  forEach<clang::BinaryOperator>(code, [&](const clang::BinaryOperator* each) {
    if (each->isLogicalOp() || each->isCommaOp()) return;
    for (const auto& [one, other] :
         {std::pair(each->getLHS(), each->getRHS()), {each->getRHS(), each->getLHS()}})
      for (const clang::VarDecl* variable : changedBy(one))
        // gcc takes complex arithmetic apart, and its operands then come in no simple order.
        if (readsOutsideCalls(other, variable) ||
            (each->getType()->isAnyComplexType() && !each->isAssignmentOp() && mentions(other, variable)))
          found = variable;
  });
  return found;
}

/// gcc's C computes with a bit-field that is wider than an `int` in the field's own width, and Clang in 64
/// bits.
bool mayWrapBitField(const clang::ASTContext& context, const clang::Stmt* code) {
  const auto isWide = [&](const clang::Expr* operand) {
    const clang::FieldDecl* field = operand->IgnoreParenImpCasts()->getSourceBitField();
    return field != nullptr && field->getBitWidthValue(context) > 32 && field->getBitWidthValue(context) < 64;
  };
  return !context.getLangOpts().CPlusPlus && contains(code, [&](const clang::Stmt* each) {
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(each))
      return unary->isArithmeticOp() && unary->getOpcode() != clang::UO_LNot && isWide(unary->getSubExpr());
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    return binary != nullptr && binary->getType()->isIntegerType() &&
           (binary->isAdditiveOp() || binary->getOpcode() == clang::BO_Mul ||
            binary->getOpcode() == clang::BO_Shl) &&
           (isWide(binary->getLHS()) || isWide(binary->getRHS()));
  });
}

}  // namespace

void reverseArguments(Syntax& syntax, const clang::Stmt* code) {
  syntax.replaceIn(code, [&](clang::Stmt* each) {
    return isa<clang::PseudoObjectExpr>(each) ? each : withArgumentsReversed(syntax, each);
  });
}

std::string disagreementIn(const clang::ASTContext& context, const clang::Stmt* code) {
  if (const clang::VarDecl* variable = findUnsequenced(code))
    return fmt::format(
        "changes '{}' in one operand and reads it in another, in an order that the language leaves open",
        nameOf(variable));
  return mayWrapBitField(context, code)
             ? "computes with a bit-field of more than 32 bits; cast it to a 64-bit type"
             : "";
}

}  // namespace xmp::outline
