// The products and quotients that the usual formulas turn into two NaNs, as Annex G of the C standard has
// them.
#include "lower/lowering.h"

namespace xmp {
namespace {

using ir::binary;
using ir::math;
using ir::select;

ir::Expr infinityLike(const ir::Expr& x) {
  return ir::real(x->type, std::numeric_limits<long double>::infinity());
}
ir::Expr isInfinite(const ir::Expr& x) { return binary("==", math("fabs", {x}), infinityLike(x)); }
ir::Expr isInfinite(const Complex& z) { return binary("||", isInfinite(z.real), isInfinite(z.imaginary)); }
ir::Expr isNan(const ir::Expr& x) { return binary("!=", x, x); }
ir::Expr isFinite(const Complex& z) {
  return binary("&&", binary("<", math("fabs", {z.real}), infinityLike(z.real)),
                binary("<", math("fabs", {z.imaginary}), infinityLike(z.real)));
}

/// One part of a number, or of just its direction if `isEndless`. A NaN becomes 0.
ir::Expr tamed(const ir::Expr& part, const ir::Expr& isEndless) {
  const ir::Expr direction = math("copysign", {ir::cast(part->type, isInfinite(part)), part});
  return select(binary("||", isEndless, isNan(part)), direction, part);
}

}  // namespace

Complex Lowering::repaired(const Complex& result, const std::function<Complex()>& repair) {
  if (context_.getLangOpts().NoHonorInfs) return result;
  ir::Block body = blockOf([&] {
    const Complex better = repair();
    out_->push_back(ir::assign(result.real, better.real));
    out_->push_back(ir::assign(result.imaginary, better.imaginary));
  });
  const ir::Expr both = binary("&&", isNan(result.real), isNan(result.imaginary));
  out_->push_back(ir::ifThen(both, std::move(body)));
  out_->back().expectedTrips = 0;
  return result;
}

Complex Lowering::productOfInfinities(const Complex& left, const Complex& right, const Complex& plain) {
  const ir::Expr isLeft = keep(isInfinite(left));
  const ir::Expr isRight = keep(isInfinite(right));
  ir::Expr isEndless = binary("||", isLeft, isRight);
  for (const ir::Expr& one : {left.real, left.imaginary})
    for (const ir::Expr& other : {right.real, right.imaginary})
      isEndless = binary("||", isEndless, isInfinite(binary("*", one, other)));
  const ir::Expr scale = keep(select(isEndless, infinityLike(plain.real), plain.real));
  const ir::Expr a = keep(tamed(left.real, isLeft));
  const ir::Expr b = keep(tamed(left.imaginary, isLeft));
  const ir::Expr c = keep(tamed(right.real, isRight));
  const ir::Expr d = keep(tamed(right.imaginary, isRight));
  return {binary("*", scale, binary("-", binary("*", a, c), binary("*", b, d))),
          binary("*", scale, binary("+", binary("*", a, d), binary("*", b, c)))};
}

Complex Lowering::quotientOfInfinities(const Complex& left, const Complex& right, const Complex& plain) {
  const ir::Expr zero = ir::constant(plain.real->type, 0);
  const ir::Expr infinity = infinityLike(zero);
  const ir::Expr byZero =
      keep(binary("&&", binary("==", right.real, zero), binary("==", right.imaginary, zero)));
  const ir::Expr grows = keep(binary("&&", isInfinite(left), isFinite(right)));
  const ir::Expr vanishes = keep(binary("&&", isInfinite(right), isFinite(left)));
  const ir::Expr scale = keep(select(grows, infinity, select(vanishes, zero, plain.real)));
  const ir::Expr a = keep(tamed(left.real, grows));
  const ir::Expr b = keep(tamed(left.imaginary, grows));
  const ir::Expr c = keep(tamed(right.real, vanishes));
  const ir::Expr d = keep(tamed(right.imaginary, vanishes));
  const auto part = [&](const ir::Expr& own, const ir::Expr& direction) {
    return select(byZero, binary("*", math("copysign", {infinity, right.real}), own),
                  binary("*", scale, direction));
  };
  return {part(left.real, binary("+", binary("*", a, c), binary("*", b, d))),
          part(left.imaginary, binary("-", binary("*", b, c), binary("*", a, d)))};
}

}  // namespace xmp
