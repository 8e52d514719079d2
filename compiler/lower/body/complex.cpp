#include "lower/body/body.h"

namespace xmp {
namespace {

using ir::binary;
using ir::math;
using ir::Op;

/// The name for double of a library function, without its `__builtin_`.
std::string plainName(const clang::CallExpr* call, ir::Type part) {
  llvm::StringRef name =
      calleeOf(call) != nullptr && !calleeOf(call)->hasBody() ? identifierOf(calleeOf(call)) : "";
  name.consume_front("__builtin_");
  if (part.scalar != ir::Scalar::F64) name = name.drop_back(name.empty() ? 0 : 1);
  return name.str();
}

Complex converted(ir::Type part, const Complex& number) {
  return {ir::cast(part, number.real), number.imaginary ? ir::cast(part, number.imaginary) : nullptr};
}

}  // namespace

Complex BodyLowering::complexCall(const clang::CallExpr* call) {
  if (calleeOf(call) == nullptr || calleeOf(call)->hasBody())
    return objects_.loadComplex(inlineCall(call), at(call));
  if (identifierOf(calleeOf(call)) == "__builtin_complex")
    return {builder_.keep(value(call->getArg(0))), builder_.keep(value(call->getArg(1)))};
  const std::string name = plainName(call, types_.typeOf(call->getType(), at(call)).record->fields[0].type);
  if (call->getNumArgs() == 0 || !call->getArg(0)->getType()->isAnyComplexType()) throw noSuchFunction(call);
  std::vector<Complex> arguments(call->getNumArgs());
  std::vector<std::function<void()>> steps;
  for (unsigned number = 0; number < arguments.size(); ++number)
    steps.emplace_back([&, number] { arguments[number] = complexValue(call->getArg(number)); });
  inCallOrder(call, std::move(steps));
  const std::optional<Complex> result = complex_.function(name, arguments);
  if (!result) throw noSuchFunction(call);
  return *result;
}

Complex BodyLowering::complexValue(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  if (!expr->getType()->isAnyComplexType()) return {builder_.keep(value(expr)), nullptr};
  const ir::Type part = types_.typeOf(expr->getType()->castAs<clang::ComplexType>()->getElementType(), where);
  if (clang::Expr::EvalResult known;
      expr->EvaluateAsRValue(known, context_) && !known.HasSideEffects && known.Val.isComplexFloat())
    return {ir::real(part, realOf(known.Val.getComplexFloatReal())),
            ir::real(part, realOf(known.Val.getComplexFloatImag()))};
  if (!part.isReal()) throw NotAKernel{where, "a kernel cannot hold a complex integer"};
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expr);
      operation != nullptr && !operation->isCommaOp()) {
    if (!operation->isAssignmentOp()) {
      const size_t start = builder_.out->size();
      const Complex left = complexValue(operation->getLHS());
      const size_t middle = builder_.out->size();
      const Complex right = complexValue(operation->getRHS());
      // gcc takes complex arithmetic apart, and its operands then come in no simple order.
      const ir::Statements all(*builder_.out);
      for (const ir::Variable* changed : ir::changedBy(all.subspan(middle)))
        if (ir::changedBy(all.subspan(start, middle - start)).contains(changed) && !choices_.hostIsClang)
          throw NotAKernel{where,
                           fmt::format("both operands change '{}', in an order that the language leaves open",
                                       changed->name),
                           true};
      return complex_.complexArithmetic(operation->getOpcode(), left, right);
    }
    Complex right;
    std::vector<ir::Expr> unread;
    const Place target =
        assignmentTarget(operation, [&] { right = complexValue(operation->getRHS()); }, unread);
    Complex result = right;
    if (operation->isCompoundAssignmentOp())
      result = complex_.complexArithmetic(
          clang::BinaryOperator::getOpForCompoundAssignment(operation->getOpcode()),
          converted(right.real->type.bytes() > part.bytes() ? right.real->type : part,
                    objects_.loadComplex(target, where)),
          right.real->type.isReal() && right.real->type.bytes() > part.bytes() ? right
                                                                               : converted(part, right));
    objects_.storeComplex(target, converted(part, result), where);
    return converted(part, result);
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr && cast->getCastKind() != clang::CK_LValueBitCast) {
    const Complex number = converted(part, complexValue(cast->getSubExpr()));
    return {number.real, number.imaginaryOrZero()};
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr); list != nullptr && list->getNumInits() > 0)
    return list->getNumInits() == 1
               ? complexValue(list->getInit(0))
               : Complex{builder_.keep(value(list->getInit(0))), builder_.keep(value(list->getInit(1)))};
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr); unary != nullptr && unary->isArithmeticOp()) {
    Complex z = complexValue(unary->getSubExpr());
    if (unary->getOpcode() == clang::UO_Plus) return z;
    return {unary->getOpcode() == clang::UO_Minus ? ir::unary(Op::Neg, z.real) : z.real,
            ir::unary(Op::Neg, z.imaginaryOrZero())};
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(expr); call != nullptr && call->isPRValue())
    return complexCall(call);
  if (expr->isPRValue() && !isa<clang::ConditionalOperator, clang::BinaryOperator, clang::MemberExpr>(expr))
    throw NotAKernel{where, "a kernel cannot hold this expression"};
  const auto* choice = dyn_cast<clang::ConditionalOperator>(expr);
  return objects_.loadComplex(choice != nullptr ? chosenPlace(choice, true) : place(expr), where);
}

ir::Expr BodyLowering::realOfComplex(const clang::Expr* expr) {
  const auto* call = dyn_cast<clang::CallExpr>(expr);
  const auto parts = partsOf(expr);
  const auto isComplex = [](const clang::Stmt* part) {
    return llvm::isa_and_nonnull<clang::Expr>(part) &&
           llvm::cast<clang::Expr>(part)->getType()->isAnyComplexType();
  };
  if (llvm::none_of(parts, isComplex) || expr->isGLValue() ||
      (call != nullptr && (calleeOf(call) == nullptr || calleeOf(call)->hasBody())))
    return nullptr;
  if (const auto* test = dyn_cast<clang::BinaryOperator>(expr)) {
    if (!test->isEqualityOp()) return nullptr;
    const Complex left = complexValue(test->getLHS());
    const Complex right = complexValue(test->getRHS());
    const ir::Expr equal = binary(Op::And, binary(Op::Eq, left.real, right.real),
                                  binary(Op::Eq, left.imaginaryOrZero(), right.imaginaryOrZero()));
    return test->getOpcode() == clang::BO_EQ ? equal : ir::unary(Op::Not, equal);
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  if (call == nullptr && !isa<clang::CastExpr>(expr) &&
      (unary == nullptr || unary->getOpcode() == clang::UO_LNot))
    return nullptr;
  const Complex z = complexValue(llvm::cast<clang::Expr>(parts.back()));
  if (unary != nullptr) return unary->getOpcode() == clang::UO_Imag ? z.imaginaryOrZero() : z.real;
  if (call == nullptr)
    return expr->getType()->isBooleanType()
               ? binary(Op::Or, ir::cast(ir::kTruth, z.real), ir::cast(ir::kTruth, z.imaginaryOrZero()))
               : z.real;
  const std::string name = plainName(call, z.real->type);
  if (name == "creal" || name == "cimag") return name == "creal" ? z.real : z.imaginaryOrZero();
  if (name != "cabs" && name != "carg") throw noSuchFunction(call);
  return name == "cabs" ? math(Op::Hypot, {z.real, z.imaginaryOrZero()})
                        : math(Op::Atan2, {z.imaginaryOrZero(), z.real});
}

}  // namespace xmp
