// Complex numbers are pairs of reals.
#include "lower/lowering.h"

namespace xmp {
namespace {

using ir::binary;
using ir::math;

/// The name for double of a library function, without its `__builtin_`.
std::string plainName(const clang::CallExpr* call, ir::Type part) {
  llvm::StringRef name =
      calleeOf(call) != nullptr && !calleeOf(call)->hasBody() ? identifierOf(calleeOf(call)) : "";
  name.consume_front("__builtin_");
  if (part.scalar != ir::Scalar::F64) name = name.drop_back(name.empty() ? 0 : 1);
  return name.str();
}

ir::Expr imaginaryOf(const Complex& number) {
  return number.imaginary ? number.imaginary : ir::constant(number.real->type, 0);
}

Complex converted(ir::Type part, const Complex& number) {
  return {ir::cast(part, number.real), number.imaginary ? ir::cast(part, number.imaginary) : nullptr};
}

}  // namespace

Place Lowering::partOf(const Place& number, int part) {
  const ir::Record* record =
      (number.fields.empty() ? number.variable->type : number.fields.back()->type).record;
  // A reduction variable's parts are its last dimension.
  return record != nullptr ? number.member(&record->fields[part]) : number.element(ir::index(part));
}

Complex Lowering::loadComplex(const Place& number, Location where) {
  return {keep(refTo(partOf(number, 0), where)), keep(refTo(partOf(number, 1), where))};
}

void Lowering::storeComplex(const Place& number, const Complex& value, Location where) {
  store(partOf(number, 0), value.real, where);
  store(partOf(number, 1), imaginaryOf(value), where);
}

Complex Lowering::complexArithmetic(clang::BinaryOperatorKind op, const Complex& left, const Complex& right) {
  const auto& [a, b] = left;
  const auto& [c, d] = right;
  if (op == clang::BO_Add) return {keep(binary("+", a, c)), b && d ? keep(binary("+", b, d)) : b ? b : d};
  if (op == clang::BO_Sub)
    return {keep(binary("-", a, c)), !d ? b : keep(b ? binary("-", b, d) : ir::unary("-", d))};
  const char* sign = op == clang::BO_Mul ? "*" : "/";
  if (!d) return {keep(binary(sign, a, c)), keep(binary(sign, imaginaryOf(left), c))};
  if (op == clang::BO_Mul && !b) return complexArithmetic(op, right, left);
  if (op == clang::BO_Mul) {
    const Complex product{keep(binary("-", binary("*", a, c), binary("*", b, d))),
                          keep(binary("+", binary("*", a, d), binary("*", b, c)))};
    return repaired(product, [&] { return productOfInfinities(left, right, product); });
  }
  // Smith's method, which squares nothing and so does not overflow early.
  const ir::Expr isSteep = keep(binary("<", math("fabs", {c}), math("fabs", {d})));
  const auto pick = [&](const ir::Expr& steep, const ir::Expr& flat) {
    return keep(ir::select(isSteep, steep, flat));
  };
  const ir::Expr large = pick(d, c);
  const ir::Expr small = pick(c, d);
  const ir::Expr first = pick(imaginaryOf(left), a);
  const ir::Expr second = pick(a, imaginaryOf(left));
  const ir::Expr ratio = keep(binary("/", small, large));
  const ir::Expr divisor = keep(binary("+", binary("*", small, ratio), large));
  const ir::Expr imaginary = keep(binary("/", binary("-", second, binary("*", first, ratio)), divisor));
  const Complex quotient{keep(binary("/", binary("+", binary("*", second, ratio), first), divisor)),
                         pick(ir::unary("-", imaginary), imaginary)};
  return repaired(quotient, [&] { return quotientOfInfinities({a, imaginaryOf(left)}, right, quotient); });
}

Complex Lowering::complexCall(const clang::CallExpr* call) {
  if (calleeOf(call) == nullptr || calleeOf(call)->hasBody()) return loadComplex(inlineCall(call), at(call));
  if (identifierOf(calleeOf(call)) == "__builtin_complex")
    return {keep(value(call->getArg(0))), keep(value(call->getArg(1)))};
  const std::string name = plainName(call, typeOf(call->getType(), at(call)).record->fields[0].type);
  if (call->getNumArgs() == 0 || !call->getArg(0)->getType()->isAnyComplexType()) throw noSuchFunction(call);
  std::vector<Complex> arguments(call->getNumArgs());
  std::vector<std::function<void()>> steps;
  for (unsigned number = 0; number < arguments.size(); ++number)
    steps.emplace_back([&, number] { arguments[number] = complexValue(call->getArg(number)); });
  inCallOrder(call, std::move(steps));
  const ir::Expr x = arguments[0].real;
  const ir::Expr y = imaginaryOf(arguments[0]);
  const ir::Expr zero = ir::constant(x->type, 0);
  const ir::Expr infinity = ir::real(x->type, std::numeric_limits<long double>::infinity());
  // A zero outweighs an infinity or a NaN. If `staysInfinite`, an infinite size outweighs an unknown angle.
  const auto product = [&](const char* growth, const ir::Expr& one, const char* wave, const ir::Expr& angle,
                           bool staysInfinite = false) {
    const ir::Expr size = keep(math(growth, {one}));
    const ir::Expr phase = keep(math(wave, {angle}));
    const ir::Expr plain = keep(binary("*", size, phase));
    const ir::Expr isZero = binary("||", binary("==", size, zero), binary("==", phase, zero));
    const ir::Expr otherwise =
        staysInfinite ? ir::select(binary("==", math("fabs", {size}), infinity), infinity, plain) : plain;
    const ir::Expr signedZero = binary("*", math("copysign", {zero, size}), math("copysign", {zero, phase}));
    return keep(ir::select(binary("==", plain, plain), plain, ir::select(isZero, signedZero, otherwise)));
  };
  const auto exponential = [&](const Complex& w) {
    return Complex{product("exp", w.real, "cos", w.imaginary, true),
                   product("exp", w.real, "sin", w.imaginary)};
  };
  const auto logarithm = [&] {
    return Complex{keep(math("log", {math("hypot", {x, y})})), keep(math("atan2", {y, x}))};
  };
  if (name == "conj") return {x, ir::unary("-", y)};
  if (name == "cexp") return exponential({x, y});
  if (name == "clog") return logarithm();
  if (name == "cpow") {
    const Complex power = complexArithmetic(clang::BO_Mul, arguments[1], logarithm());
    return exponential({power.real, imaginaryOf(power)});
  }
  if (name == "csin") return {product("cosh", y, "sin", x), product("sinh", y, "cos", x, true)};
  if (name == "ccos")
    return {product("cosh", y, "cos", x, true), ir::unary("-", product("sinh", y, "sin", x))};
  if (name == "csinh") return {product("sinh", x, "cos", y, true), product("cosh", x, "sin", y)};
  if (name == "ccosh") return {product("cosh", x, "cos", y, true), product("sinh", x, "sin", y)};
  if (name != "csqrt") throw noSuchFunction(call);
  const ir::Expr larger = keep(
      math("sqrt",
           {binary("/", binary("+", math("hypot", {x, y}), math("fabs", {x})), ir::constant(x->type, 2))}));
  const ir::Expr smaller = keep(ir::select(binary("==", larger, zero), zero,
                                           binary("/", math("fabs", {y}), binary("+", larger, larger))));
  const ir::Expr isLeft = binary("<", x, zero);
  const ir::Expr isEndless = binary("==", math("fabs", {y}), infinity);
  return {keep(ir::select(isEndless, infinity, ir::select(isLeft, smaller, larger))),
          keep(math("copysign", {ir::select(isEndless, infinity, ir::select(isLeft, larger, smaller)), y}))};
}

Complex Lowering::complexValue(const clang::Expr* expr) {
  expr = unwrapped(expr);
  const Location where = at(expr);
  if (!expr->getType()->isAnyComplexType()) return {keep(value(expr)), nullptr};
  const ir::Type part = typeOf(expr->getType()->castAs<clang::ComplexType>()->getElementType(), where);
  if (clang::Expr::EvalResult known;
      expr->EvaluateAsRValue(known, context_) && !known.HasSideEffects && known.Val.isComplexFloat())
    return {ir::real(part, realOf(known.Val.getComplexFloatReal())),
            ir::real(part, realOf(known.Val.getComplexFloatImag()))};
  if (!part.isReal()) throw NotAKernel{where, "a kernel cannot hold a complex integer"};
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(expr);
      operation != nullptr && !operation->isCommaOp()) {
    if (!operation->isAssignmentOp()) {
      const Complex left = complexValue(operation->getLHS());
      return complexArithmetic(operation->getOpcode(), left, complexValue(operation->getRHS()));
    }
    Complex right;
    std::vector<ir::Expr> unread;
    const Place target =
        assignmentTarget(operation, [&] { right = complexValue(operation->getRHS()); }, unread);
    Complex result = right;
    if (operation->isCompoundAssignmentOp())
      result = complexArithmetic(clang::BinaryOperator::getOpForCompoundAssignment(operation->getOpcode()),
                                 converted(right.real->type.bytes() > part.bytes() ? right.real->type : part,
                                           loadComplex(target, where)),
                                 right.real->type.isReal() && right.real->type.bytes() > part.bytes()
                                     ? right
                                     : converted(part, right));
    storeComplex(target, converted(part, result), where);
    return converted(part, result);
  }
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr);
      cast != nullptr && cast->getCastKind() != clang::CK_LValueBitCast) {
    const Complex number = converted(part, complexValue(cast->getSubExpr()));
    return {number.real, imaginaryOf(number)};
  }
  if (const auto* list = dyn_cast<clang::InitListExpr>(expr); list != nullptr && list->getNumInits() > 0)
    return list->getNumInits() == 1 ? complexValue(list->getInit(0))
                                    : Complex{keep(value(list->getInit(0))), keep(value(list->getInit(1)))};
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr); unary != nullptr && unary->isArithmeticOp()) {
    Complex z = complexValue(unary->getSubExpr());
    if (unary->getOpcode() == clang::UO_Plus) return z;
    return {unary->getOpcode() == clang::UO_Minus ? ir::unary("-", z.real) : z.real,
            ir::unary("-", imaginaryOf(z))};
  }
  if (const auto* call = dyn_cast<clang::CallExpr>(expr); call != nullptr && call->isPRValue())
    return complexCall(call);
  if (expr->isPRValue() && !isa<clang::ConditionalOperator, clang::BinaryOperator, clang::MemberExpr>(expr))
    throw NotAKernel{where, "a kernel cannot hold this expression"};
  const auto* choice = dyn_cast<clang::ConditionalOperator>(expr);
  return loadComplex(choice != nullptr ? chosenPlace(choice, true) : place(expr), where);
}

ir::Expr Lowering::realOfComplex(const clang::Expr* expr) {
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
    const ir::Expr equal = binary("&&", binary("==", left.real, right.real),
                                  binary("==", imaginaryOf(left), imaginaryOf(right)));
    return test->getOpcode() == clang::BO_EQ ? equal : ir::unary("!", equal);
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
  if (call == nullptr && !isa<clang::CastExpr>(expr) &&
      (unary == nullptr || unary->getOpcode() == clang::UO_LNot))
    return nullptr;
  const Complex z = complexValue(llvm::cast<clang::Expr>(parts.back()));
  if (unary != nullptr) return unary->getOpcode() == clang::UO_Imag ? imaginaryOf(z) : z.real;
  if (call == nullptr)
    return expr->getType()->isBooleanType()
               ? binary("||", ir::cast(ir::kTruth, z.real), ir::cast(ir::kTruth, imaginaryOf(z)))
               : z.real;
  const std::string name = plainName(call, z.real->type);
  if (name == "creal" || name == "cimag") return name == "creal" ? z.real : imaginaryOf(z);
  if (name != "cabs" && name != "carg") throw noSuchFunction(call);
  return name == "cabs" ? math("hypot", {z.real, imaginaryOf(z)}) : math("atan2", {imaginaryOf(z), z.real});
}

}  // namespace xmp
