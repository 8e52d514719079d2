#include "schedule/footprint/value_ranges.h"

#include <algorithm>

#include "ir/build.h"

namespace xmp::ir {
namespace {

Expr exactly(const Expr& value) { return intrinsic(Op::Exactly, kRange, {cast(kIndex, value)}); }

Expr operate(Op op, Expr left, Expr right) {
  return make({Kind::Binary, kRange, op, {std::move(left), std::move(right)}});
}

bool mayWrap(const Node& node) {
  const Type type = node.type;
  if (!type.isInteger()) return false;
  if (node.kind == Kind::Constant) return type.scalar == Scalar::U32 && node.integer > limitsOf(kInt).second;
  if (node.kind == Kind::Cast) {
    const Type from = node.operands[0]->type;
    return !from.isInteger() || (from.isSigned() && !type.isSigned()) || from.bytes() > type.bytes() ||
           (from.bytes() == type.bytes() && type.bytes() < 8);
  }
  return !type.isSigned() && (node.kind == Kind::Unary || node.is(Op::Add, Op::Sub, Op::Mul, Op::Shl));
}

/// Whether its polynomial is its value. Indices are far from any limit, so adding a little to one does not
/// wrap.
bool isExact(const Expr& expr) {
  constexpr long kLittle = 1L << 20;
  const auto isLittle = [&](const Expr& each) {
    return static_cast<unsigned long>(constantOf(each).value_or(-1)) < kLittle;
  };
  return isStable(expr) && !anyNode(expr, [&](const Node& node) {
           return mayWrap(node) && (node.op != Op::Add || std::ranges::none_of(node.operands, isLittle));
         });
}

Expr fitted(const Expr& range, long lowest, long highest) {
  return intrinsic(Op::Fit, kRange, {range, index(lowest), index(highest)});
}

Expr both(const Expr& first, const Expr& second) {
  if (first && second) return binary(Op::And, first, second);
  return first ? first : second;
}

}  // namespace

bool isSafeToEvaluate(const Expr& expr) {
  return isInvariant(expr) && !anyNode(expr, [](const Node& node) {
           return node.kind == Kind::Math || (node.kind == Kind::Ref && !node.operands.empty()) ||
                  ((node.is(Op::Div, Op::Rem)) && constantOf(node.operands[1]).value_or(0) <= 0);
         });
}

bool mayWrapEarly(const Expr& expr) {
  return anyNode(expr, [](const Node& node) { return node.type.bytes() < 8 && mayWrap(node); });
}

Expr ValueRanges::unrefined(const Expr& expr) const {
  const auto& operands = expr->operands;
  if (indices_.contains(expr->variable)) return ref(indices_.at(expr->variable));
  if (const Expr loaded = expr->kind == Kind::Ref ? loader_(*expr, *this) : nullptr) return loaded;
  if (expr->kind == Kind::Cast) return of(operands[0]);
  if (expr->op == Op::Neg) return operate(Op::Sub, exactly(index(0)), of(operands[0]));
  // What wraps in an operand may wrap back, as in `u - 1 + 1`.
  if (expr->kind == Kind::Binary && expr->type.scalar == Scalar::U32 && expr->op != Op::Shl && mayWrap(*expr))
    return operate(expr->op, unwrapped(operands[0]), unwrapped(operands[1]));
  if (expr->is(Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Shl, Op::Shr, Op::BitAnd)) {
    // Ranges are signed, which makes no difference to a U64 until it is divided.
    const bool needsSign = expr->type.scalar == Scalar::U64 && expr->is(Op::Div, Op::Rem, Op::Shr);
    const Expr left = of(operands[0]);
    return operate(expr->op, needsSign ? fitted(left, 0, XMP_RT_FAR) : left, of(operands[1]));
  }
  if (expr->kind == Kind::Intrinsic) return intrinsic(expr->op, kRange, {of(operands[0]), of(operands[1])});
  if (expr->kind != Kind::Select) return intrinsic(Op::Anything, kRange);
  if (const Expr value = limitedBy(expr)) return intrinsic(Op::AsLimit, kRange, {of(value)});
  const auto branch = [&](bool holds) {
    ValueRanges inside = *this;
    inside.assume(operands[0], holds);
    return inside.of(operands[holds ? 1 : 2]);
  };
  return intrinsic(Op::Hull, kRange, {branch(true), branch(false)});
}

Expr ValueRanges::unwrapped(const Expr& expr) const {
  if (isSafeToEvaluate(expr)) return exactly(expr);
  const Expr range = unrefined(expr);
  // A polynomial takes a quotient or a remainder whole.
  const bool isPolynomial = expr->is(Op::Div, Op::Rem) || std::ranges::all_of(expr->operands, isExact);
  return expr->kind != Kind::Cast && isPolynomial && isStable(expr) ? refined(range, Polynomial(expr))
                                                                    : range;
}

Expr ValueRanges::of(const Expr& expr) const {
  if (!expr->type.isInteger()) return intrinsic(Op::Anything, kRange);
  const Expr range = unwrapped(expr);
  return expr->type.bytes() < 8 && mayWrap(*expr) && !isSafeToEvaluate(expr)
             ? fitted(range, limitsOf(expr->type).first, limitsOf(expr->type).second)
             : range;
}

/// A fact bounds a value that differs from it by an invariant.
Expr ValueRanges::refined(Expr range, const Polynomial& value) const {
  for (const Fact& fact : facts_) {
    const auto limit = [&](Op how, const Polynomial& bound) {
      const Expr at = bound.toExpr();
      if (!isSafeToEvaluate(at)) return;
      range = intrinsic(
          fact.nonZero ? Op::Unequal : how, kRange,
          {range, fact.test ? intrinsic(Op::OnlyIf, kRange, {fact.test, exactly(at)}) : exactly(at)});
    };
    limit(Op::AtLeast, value - fact.value);
    limit(Op::AtMost, value + fact.value);
  }
  return range;
}

Expr ValueRanges::isSmall(const Expr& expr, bool isSigned) const {
  const auto [lowest, highest] = limitsOf(kInt);
  return intrinsic(Op::LiesWithin, kTruth, {of(expr), index(isSigned ? lowest : 0), index(highest)});
}

Expr ValueRanges::add(const Fact& fact) {
  // Each fact lengthens every later range, and a chain of `else if` would add one for each link.
  constexpr int kMostExclusions = 6;
  constexpr size_t kMostFacts = 32;
  if (fact.nonZero && ++exclusions_ > kMostExclusions) std::erase_if(facts_, std::mem_fn(&Fact::nonZero));
  if (fact.nonZero ? exclusions_ > kMostExclusions : facts_.size() >= kMostFacts) return nullptr;
  const Expr value = fact.value.toExpr();
  const Expr possible = intrinsic(
      Op::IsPossible, kTruth,
      {intrinsic(fact.nonZero ? Op::Unequal : Op::AtLeast, kRange, {of(value), exactly(index(0))})});
  if (!isInvariant(value)) facts_.push_back(fact);
  return fact.test ? binary(Op::Or, unary(Op::Not, fact.test), possible) : possible;
}

Expr ValueRanges::assume(const Expr& condition, bool holds) {
  const auto& operands = condition->operands;
  if (condition->op == Op::Not) return assume(operands[0], !holds);
  if (condition->op == (holds ? Op::And : Op::Or)) {
    const Expr first = assume(operands[0], holds);
    return both(first, assume(operands[1], holds));
  }
  if (isSafeToEvaluate(condition)) return holds ? condition : unary(Op::Not, condition);
  if (!isComparison(condition->op) || !operands[0]->type.isInteger()) return nullptr;
  const Op op = condition->op;
  const bool isOrder = op != Op::Eq && op != Op::Ne;
  const size_t lesser = condition->is(Op::Gt, Op::Ge) == holds ? 1 : 0;
  std::vector<Polynomial> sides;
  // A side that may wrap equals its polynomial in the low 32 bits, and so in all if both are small.
  Expr test;
  bool isNatural = false;
  for (const Expr& side : operands) {
    const bool isSigned = side->type.isSigned();
    const bool isLimit = !isSigned && isSafeToEvaluate(side);
    if (!isStable(side)) return nullptr;
    if (!isLimit && !isExact(side)) {
      // `(unsigned)(i - 1) < n` tests both ends at once.
      const bool isCapped = isOrder && !isSigned && sides.size() == lesser;
      test = both(test, both(isSmall(isCapped ? operands[1 - lesser] : side, isSigned),
                             isSmall(Polynomial(side).toExpr(), true)));
      isNatural |= isCapped;
    }
    sides.emplace_back(isLimit ? asLimit(side) : side);
  }
  if (isNatural) add({sides[lesser], false, test});
  const Polynomial excess = sides[1 - lesser] - sides[lesser];
  if (isOrder) return add({excess - (condition->is(Op::Lt, Op::Gt) == holds ? 1 : 0), false, test});
  if (op == (holds ? Op::Ne : Op::Eq)) return add({excess, true, test});
  const Expr first = add({excess, false, test});
  return both(first, add({excess * -1, false, test}));
}

Expr ValueRanges::enter(const Stmt& loop, Variable* range) {
  const Expr lowest = loop.descending ? loop.to + index(1) : loop.from;
  Expr highest = loop.descending ? loop.from : loop.to - index(1);
  if (!loop.descending && constantOf(loop.step).value_or(1) > 1 && isInvariant(loop.from) &&
      isInvariant(loop.to))
    highest = loop.from + ((trips(loop) - index(1)) * loop.step);
  const Expr above = intrinsic(Op::AtLeast, kRange, {intrinsic(Op::Anything, kRange), of(lowest)});
  Expr values = intrinsic(Op::AtMost, kRange, {above, of(highest)});
  indices_[loop.variable] = range;
  const Polynomial current(ref(loop.variable));
  if (isExact(lowest) && !isInvariant(lowest)) facts_.push_back({current - Polynomial(lowest)});
  if (isExact(highest) && !isInvariant(highest)) facts_.push_back({Polynomial(highest) - current});
  return values;
}

}  // namespace xmp::ir
