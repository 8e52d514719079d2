#include "lower/complex_math.h"

namespace xmp {

using ir::binary;
using ir::math;
using ir::Op;

Complex ComplexMath::complexArithmetic(clang::BinaryOperatorKind op, const Complex& left,
                                       const Complex& right) {
  const auto& [a, b] = left;
  const auto& [c, d] = right;
  if (op == clang::BO_Add)
    return {builder_.keep(binary(Op::Add, a, c)), b && d ? builder_.keep(binary(Op::Add, b, d)) : b ? b : d};
  if (op == clang::BO_Sub)
    return {builder_.keep(binary(Op::Sub, a, c)),
            !d ? b : builder_.keep(b ? binary(Op::Sub, b, d) : ir::unary(Op::Neg, d))};
  const ir::Op sign = op == clang::BO_Mul ? Op::Mul : Op::Div;
  if (!d) return {builder_.keep(binary(sign, a, c)), builder_.keep(binary(sign, left.imaginaryOrZero(), c))};
  if (op == clang::BO_Mul && !b) return complexArithmetic(op, right, left);
  if (op == clang::BO_Mul) {
    const Complex product{builder_.keep(binary(Op::Sub, binary(Op::Mul, a, c), binary(Op::Mul, b, d))),
                          builder_.keep(binary(Op::Add, binary(Op::Mul, a, d), binary(Op::Mul, b, c)))};
    return repaired(product, [&] { return productOfInfinities(left, right, product); });
  }
  // Smith's method, which squares nothing and so does not overflow early.
  const ir::Expr isSteep = builder_.keep(binary(Op::Lt, math(Op::Fabs, {c}), math(Op::Fabs, {d})));
  const auto pick = [&](const ir::Expr& steep, const ir::Expr& flat) {
    return builder_.keep(ir::select(isSteep, steep, flat));
  };
  const ir::Expr large = pick(d, c);
  const ir::Expr small = pick(c, d);
  const ir::Expr first = pick(left.imaginaryOrZero(), a);
  const ir::Expr second = pick(a, left.imaginaryOrZero());
  const ir::Expr ratio = builder_.keep(binary(Op::Div, small, large));
  const ir::Expr divisor = builder_.keep(binary(Op::Add, binary(Op::Mul, small, ratio), large));
  const ir::Expr imaginary =
      builder_.keep(binary(Op::Div, binary(Op::Sub, second, binary(Op::Mul, first, ratio)), divisor));
  const Complex quotient{
      builder_.keep(binary(Op::Div, binary(Op::Add, binary(Op::Mul, second, ratio), first), divisor)),
      pick(ir::unary(Op::Neg, imaginary), imaginary)};
  return repaired(quotient,
                  [&] { return quotientOfInfinities({a, left.imaginaryOrZero()}, right, quotient); });
}

std::optional<Complex> ComplexMath::function(const std::string& name, const std::vector<Complex>& arguments) {
  const ir::Expr x = arguments[0].real;
  const ir::Expr y = arguments[0].imaginaryOrZero();
  const ir::Expr zero = ir::constant(x->type, 0);
  const ir::Expr infinity = ir::real(x->type, std::numeric_limits<long double>::infinity());
  // A zero outweighs an infinity or a NaN. If `staysInfinite`, an infinite size outweighs an unknown angle.
  const auto product = [&](ir::Op growth, const ir::Expr& one, ir::Op wave, const ir::Expr& angle,
                           bool staysInfinite = false) {
    const ir::Expr size = builder_.keep(math(growth, {one}));
    const ir::Expr phase = builder_.keep(math(wave, {angle}));
    const ir::Expr plain = builder_.keep(binary(Op::Mul, size, phase));
    const ir::Expr isZero = binary(Op::Or, binary(Op::Eq, size, zero), binary(Op::Eq, phase, zero));
    const ir::Expr otherwise =
        staysInfinite ? ir::select(binary(Op::Eq, math(Op::Fabs, {size}), infinity), infinity, plain) : plain;
    const ir::Expr signedZero =
        binary(Op::Mul, math(Op::Copysign, {zero, size}), math(Op::Copysign, {zero, phase}));
    return builder_.keep(
        ir::select(binary(Op::Eq, plain, plain), plain, ir::select(isZero, signedZero, otherwise)));
  };
  const auto exponential = [&](const Complex& w) {
    return Complex{product(Op::Exp, w.real, Op::Cos, w.imaginary, true),
                   product(Op::Exp, w.real, Op::Sin, w.imaginary)};
  };
  const auto logarithm = [&] {
    return Complex{builder_.keep(math(Op::Log, {math(Op::Hypot, {x, y})})),
                   builder_.keep(math(Op::Atan2, {y, x}))};
  };
  if (name == "conj") return Complex{x, ir::unary(Op::Neg, y)};
  if (name == "cexp") return exponential({x, y});
  if (name == "clog") return logarithm();
  if (name == "cpow") {
    const Complex power = complexArithmetic(clang::BO_Mul, arguments[1], logarithm());
    return exponential({power.real, power.imaginaryOrZero()});
  }
  if (name == "csin")
    return Complex{product(Op::Cosh, y, Op::Sin, x), product(Op::Sinh, y, Op::Cos, x, true)};
  if (name == "ccos")
    return Complex{product(Op::Cosh, y, Op::Cos, x, true),
                   ir::unary(Op::Neg, product(Op::Sinh, y, Op::Sin, x))};
  if (name == "csinh")
    return Complex{product(Op::Sinh, x, Op::Cos, y, true), product(Op::Cosh, x, Op::Sin, y)};
  if (name == "ccosh")
    return Complex{product(Op::Cosh, x, Op::Cos, y, true), product(Op::Sinh, x, Op::Sin, y)};
  if (name != "csqrt") return std::nullopt;
  const ir::Expr larger = builder_.keep(
      math(Op::Sqrt, {binary(Op::Div, binary(Op::Add, math(Op::Hypot, {x, y}), math(Op::Fabs, {x})),
                             ir::constant(x->type, 2))}));
  const ir::Expr smaller =
      builder_.keep(ir::select(binary(Op::Eq, larger, zero), zero,
                               binary(Op::Div, math(Op::Fabs, {y}), binary(Op::Add, larger, larger))));
  const ir::Expr isLeft = binary(Op::Lt, x, zero);
  const ir::Expr isEndless = binary(Op::Eq, math(Op::Fabs, {y}), infinity);
  return Complex{
      builder_.keep(ir::select(isEndless, infinity, ir::select(isLeft, smaller, larger))),
      builder_.keep(
          math(Op::Copysign, {ir::select(isEndless, infinity, ir::select(isLeft, larger, smaller)), y}))};
}

}  // namespace xmp
