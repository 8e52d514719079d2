#include "lower/complex_math.h"

namespace xmp {
namespace {

using ir::binary;
using ir::math;
using ir::Op;
using ir::select;

ir::Expr infinityLike(const ir::Expr& x) {
  return ir::real(x->type, std::numeric_limits<long double>::infinity());
}
ir::Expr isInfinite(const ir::Expr& x) { return binary(Op::Eq, math(Op::Fabs, {x}), infinityLike(x)); }
ir::Expr isInfinite(const Complex& z) { return binary(Op::Or, isInfinite(z.real), isInfinite(z.imaginary)); }
ir::Expr isNan(const ir::Expr& x) { return binary(Op::Ne, x, x); }
ir::Expr isFinite(const Complex& z) {
  return binary(Op::And, binary(Op::Lt, math(Op::Fabs, {z.real}), infinityLike(z.real)),
                binary(Op::Lt, math(Op::Fabs, {z.imaginary}), infinityLike(z.real)));
}

/// One part of a number, or of just its direction if `isEndless`. A NaN becomes 0.
ir::Expr tamed(const ir::Expr& part, const ir::Expr& isEndless) {
  const ir::Expr direction = math(Op::Copysign, {ir::cast(part->type, isInfinite(part)), part});
  return select(binary(Op::Or, isEndless, isNan(part)), direction, part);
}

}  // namespace

Complex ComplexMath::repaired(const Complex& result, const std::function<Complex()>& repair) {
  if (context_.getLangOpts().NoHonorInfs) return result;
  ir::Block body = builder_.blockOf([&] {
    const Complex better = repair();
    builder_.add(ir::assign(result.real, better.real));
    builder_.add(ir::assign(result.imaginary, better.imaginary));
  });
  const ir::Expr both = binary(Op::And, isNan(result.real), isNan(result.imaginary));
  builder_.add(ir::ifThen(both, std::move(body)));
  builder_.out->back().expectedTrips = 0;
  return result;
}

Complex ComplexMath::productOfInfinities(const Complex& left, const Complex& right, const Complex& plain) {
  const ir::Expr isLeft = builder_.keep(isInfinite(left));
  const ir::Expr isRight = builder_.keep(isInfinite(right));
  ir::Expr isEndless = binary(Op::Or, isLeft, isRight);
  for (const ir::Expr& one : {left.real, left.imaginary})
    for (const ir::Expr& other : {right.real, right.imaginary})
      isEndless = binary(Op::Or, isEndless, isInfinite(binary(Op::Mul, one, other)));
  const ir::Expr scale = builder_.keep(select(isEndless, infinityLike(plain.real), plain.real));
  const ir::Expr a = builder_.keep(tamed(left.real, isLeft));
  const ir::Expr b = builder_.keep(tamed(left.imaginary, isLeft));
  const ir::Expr c = builder_.keep(tamed(right.real, isRight));
  const ir::Expr d = builder_.keep(tamed(right.imaginary, isRight));
  return {binary(Op::Mul, scale, binary(Op::Sub, binary(Op::Mul, a, c), binary(Op::Mul, b, d))),
          binary(Op::Mul, scale, binary(Op::Add, binary(Op::Mul, a, d), binary(Op::Mul, b, c)))};
}

Complex ComplexMath::quotientOfInfinities(const Complex& left, const Complex& right, const Complex& plain) {
  const ir::Expr zero = ir::constant(plain.real->type, 0);
  const ir::Expr infinity = infinityLike(zero);
  const ir::Expr byZero =
      builder_.keep(binary(Op::And, binary(Op::Eq, right.real, zero), binary(Op::Eq, right.imaginary, zero)));
  const ir::Expr grows = builder_.keep(binary(Op::And, isInfinite(left), isFinite(right)));
  const ir::Expr vanishes = builder_.keep(binary(Op::And, isInfinite(right), isFinite(left)));
  const ir::Expr scale = builder_.keep(select(grows, infinity, select(vanishes, zero, plain.real)));
  const ir::Expr a = builder_.keep(tamed(left.real, grows));
  const ir::Expr b = builder_.keep(tamed(left.imaginary, grows));
  const ir::Expr c = builder_.keep(tamed(right.real, vanishes));
  const ir::Expr d = builder_.keep(tamed(right.imaginary, vanishes));
  const auto part = [&](const ir::Expr& own, const ir::Expr& direction) {
    return select(byZero, binary(Op::Mul, math(Op::Copysign, {infinity, right.real}), own),
                  binary(Op::Mul, scale, direction));
  };
  return {part(left.real, binary(Op::Add, binary(Op::Mul, a, c), binary(Op::Mul, b, d))),
          part(left.imaginary, binary(Op::Sub, binary(Op::Mul, b, c), binary(Op::Mul, a, d)))};
}

}  // namespace xmp
