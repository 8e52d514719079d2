#include <algorithm>

#include "ir/accesses.h"
#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/held_uses.h"
#include "passes/passes.h"
#include "passes/stray_uses.h"

namespace xmp::ir {
namespace {

bool hasRole(const Expr& expr, Role role) {
  return anyNode(expr,
                 [&](const Node& node) { return node.kind == Kind::Ref && node.variable->role == role; });
}

bool divides(const Expr& expr) {
  return anyNode(expr, [](const Node& node) { return node.is(Op::Div, Op::Rem); });
}

/// The number that is congruent to `distance` and no further below zero than the shadow reaches.
Expr nearest(const Expr& distance, const Expr& period, const Shadow& shadow) {
  const Expr rest = binary(Op::Rem, distance + index(shadow.below), period);
  return binary(Op::Rem, rest + period, period) - index(shadow.below);
}

/// The same without dividing, where the text has added the period just to stay above zero. Otherwise null.
Expr withoutPeriods(const Polynomial& distance, const Expr& period, const Shadow& shadow) {
  for (long periods = 0; periods <= 2; ++periods) {
    Expr rest = (distance - (Polynomial(period) * periods)).toExpr();
    const std::optional<long> constantPart =
        Polynomial(rewrite(rest, [](const Expr& each) {
          return each->kind == Kind::Ref ? constant(each->type, 0) : each;
        })).constant();
    if (!hasRole(rest, Role::Value) && constantPart && -shadow.below <= *constantPart &&
        *constantPart <= shadow.above)
      return rest;
  }
  return nullptr;
}

/// Whether it is a sum of multiples of the indices.
bool isLinear(const Expr& expr) {
  if (isInvariant(expr)) return true;
  if (expr->kind == Kind::Ref) return expr->variable->role == Role::Index;
  const bool isSum = expr->kind == Kind::Cast || expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul);
  return isSum && expr->type.isInteger() && expr->type.bytes() >= 4 &&
         std::ranges::all_of(expr->operands, isLinear);
}

/// Whether it is linear, or that divided or held within bounds, and so never jumps to the other end.
bool isSteady(const Expr& expr) {
  if (isLinear(expr)) return true;
  const auto& operands = expr->operands;
  if (expr->kind == Kind::Cast)
    return expr->type.isInteger() && expr->type.bytes() >= 4 && isSteady(operands[0]);
  if (expr->is(Op::Least, Op::Most)) return std::ranges::all_of(operands, isSteady);
  const bool isShift = expr->is(Op::Add, Op::Sub, Op::Mul);
  return expr->kind == Kind::Binary &&
         (((isShift || expr->is(Op::Div, Op::Shr)) && isInvariant(operands[1]) && isSteady(operands[0])) ||
          (isShift && isInvariant(operands[0]) && isSteady(operands[1])));
}

/// Where a node stores an index: under that index, or else in the shadow past the array's other end.
Expr wrapped(const Dimension& dimension, const Expr& subscript) {
  const Expr& period = dimension.shadow.value().period;
  return subscript + select(less(subscript, dimension.lower), period, index(0)) -
         select(less(subscript, dimension.lower + dimension.extent), index(0), period);
}

/// The same for `i + c`, which wraps if `c` is about a period and the node lacks one of the array's ends. The
/// shift is the same for all iterations.
Expr shiftedByPeriod(const Dimension& dimension, const Expr& formula) {
  const Shadow& shadow = dimension.shadow.value();
  const Expr distance = (Polynomial(formula) - Polynomial(ref(shadow.index)) - shadow.offset).toExpr();
  if (!isInvariant(distance)) return formula;
  const auto fits = [&](const Expr& offset) {
    return binary(Op::And, less(index(-shadow.below - 1), offset), less(offset, index(shadow.above + 1)));
  };
  if (const auto known = constantOf(distance); known && -shadow.below <= *known && *known <= shadow.above)
    return formula;
  const Expr holdsAll = binary(Op::And, less(dimension.lower, index(1)),
                               less(shadow.period, dimension.lower + dimension.extent + index(1)));
  return formula + select(binary(Op::Or, fits(distance), holdsAll), index(0),
                          select(fits(distance - shadow.period), index(0) - shadow.period,
                                 select(fits(distance + shadow.period), shadow.period, index(0))));
}

/// Holds an offset from the iteration's own element within the shadow.
Expr nearby(const Shadow& shadow, const Expr& subscript) {
  const Expr own = ref(shadow.index) + index(shadow.offset);
  return own + most(least((Polynomial(subscript) - Polynomial(own)).toExpr(), index(shadow.above)),
                    index(-shadow.below));
}

class Unwrapping {
 public:
  explicit Unwrapping(Kernel& kernel)
      : kernel_(kernel),
        loading_(substituting(namedLoads(kernel.body))),
        written_(changedBy(kernel.body)),
        uses_(kernel) {
    forEachStmt(kernel.body, [&](const Stmt& each) {
      if (each.kind == Stmt::Kind::Assign && each.target->variable->role == Role::Local)
        values_[each.target->variable].push_back(rewrite(each.value, loading_));
    });
  }

  void run() {
    rewrite(kernel_.body, [&](const Expr& expr) {
      return expr->kind == Kind::Ref && expr->variable->isDistributed ? stored(expr) : expr;
    });
    reportStrayUses(kernel_, strays_);
  }

 private:
  bool isOnlyRead(const Variable& array) const { return !written_.contains(&array) && !array.updated; }

  /// A read does not wrap into a shadow that has never been filled. So it strays, as in host code.
  Dimension dimensionOf(const Variable& array, size_t axis) const {
    Dimension dimension = array.dimensions[axis];
    if (dimension.shadow && dimension.shadow->filledPeriod && isOnlyRead(array))
      dimension.shadow->period = dimension.shadow->filledPeriod;
    return dimension;
  }

  Expr stored(const Expr& reference) {
    const Variable& array = *reference->variable;
    Node result = *reference;
    StrayTest test;
    for (size_t axis = 0; axis < array.dimensions.size(); ++axis) {
      const Dimension dimension = dimensionOf(array, axis);
      if (!dimension.lower) continue;
      Expr& subscript = result.operands[axis];
      const Expr formula = rewrite(subscript, loading_);
      const Expr near = nearOwnElement(array, axis, formula);
      // Through a pointer, the last subscript may run on into the next row.
      if (!near && reference->viaPointer && axis > 0 && axis + 1 == array.dimensions.size()) continue;
      if (near || isChoice(formula)) {
        if (near) subscript = near;
        if (!near && dimension.shadow && (isInvariant(formula) || !isSteady(formula)))
          subscript = wrappedChoice(dimension, formula);
        if (!dimension.held || uses_.isCertain(dimension, subscript)) continue;
        // Where the test fails, host code takes over, which tests no pointer.
        if (!reference->viaPointer && uses_.isTestable(subscript, near != nullptr)) {
          result.testedAxes |= 1U << axis;
          continue;
        }
      } else if (dimension.shadow) {
        subscript = wrapped(dimension, subscript);
      }
      const Expr meant = cast(kIndex, subscript);
      if (near && !isStable(near)) {
        subscript = nearby(dimension.shadow.value(), near);
        test.isOffset = true;
      }
      if (!uses_.isCertain(dimension, subscript))
        subscript = most(least(subscript, dimension.lower + dimension.extent - index(1)), dimension.lower);
      const Expr differs = binary(Op::Ne, subscript, meant);
      test.strays = test.strays ? binary(Op::Or, test.strays, differs) : differs;
    }
    Expr made = make(std::move(result));
    if (test.strays) strays_[made] = test;
    return made;
  }

  /// The subscript as an offset from the iteration's own element, which stays within the shadow. Null if it
  /// is not one.
  Expr nearOwnElement(const Variable& array, size_t axis, const Expr& formula) {
    const Dimension& dimension = array.dimensions[axis];
    if (!dimension.shadow || dimension.shadow->index == nullptr) return nullptr;
    const Shadow& shadow = *dimension.shadow;
    if (Polynomial(formula).stride(shadow.index) == 1 && !mayJump(formula, shadow))
      return shiftedByPeriod(dimensionOf(array, axis), formula);
    Expr neighbour = isOnlyRead(array) ? neighbourOf(array, shadow, formula) : nullptr;
    if (neighbour) kernel_.wrappedAxes.emplace(&array, axis);
    return neighbour;
  }

  /// Whether one of its locals may be set to a remainder, or to a distance that the shadow may not cover.
  bool mayJump(const Expr& formula, const Shadow& shadow) {
    const std::function<bool(const Expr&)> isFar = [&](const Expr& value) {
      if (value->kind == Kind::Select) return isFar(value->operands[1]) || isFar(value->operands[2]);
      const auto known = constantOf(value);
      return known ? std::abs(*known) > std::max(shadow.below, shadow.above)
                   : isInvariant(value) || value->op == Op::Rem;
    };
    return anyNode(formula, [&](const Node& node) {
      return node.type.isInteger() && node.operands.empty() && values_.contains(node.variable) &&
             std::ranges::any_of(values_[node.variable], isFar);
    });
  }

  /// Whether it only chooses among steady formulas, so that no data can take it just anywhere.
  bool isChoice(const Expr& expr) {
    if (isSteady(expr) || expr->type == kTruth) return true;
    const auto allAreChoices = [&](std::span<const Expr> some) {
      return std::ranges::all_of(some, [&](const Expr& each) { return isChoice(each); });
    };
    if (expr->kind == Kind::Select) return allAreChoices(std::span(expr->operands).subspan(1));
    if (!expr->type.isInteger()) return false;
    if (expr->kind != Kind::Ref)
      return (expr->kind == Kind::Cast || expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul)) &&
             allAreChoices(expr->operands);
    if (!expr->operands.empty() || !values_.contains(expr->variable)) return false;
    // One that depends on itself is found to be no choice while its values are looked at.
    if (const auto [known, isNew] = choices_.try_emplace(expr->variable, false); !isNew) return known->second;
    const bool result = allAreChoices(values_[expr->variable]);
    return choices_[expr->variable] = result;
  }

  /// Leaves the branches alone that cannot wrap, so that the footprint can still bound them.
  static Expr wrappedChoice(const Dimension& dimension, const Expr& formula) {
    const auto& operands = formula->operands;
    const auto canHoldShadow = [](Type type) {
      return type.isInteger() && type.isSigned() && type.bytes() >= 4;
    };
    const Type type = canHoldShadow(formula->type) ? formula->type : kIndex;
    if (isInvariant(formula)) return cast(type, wrapped(dimension, formula));
    if (formula->kind == Kind::Cast && operands[0]->type.isInteger() && canHoldShadow(formula->type))
      return cast(type, wrappedChoice(dimension, operands[0]));
    if (formula->kind == Kind::Select)
      return select(operands[0], wrappedChoice(dimension, operands[1]),
                    wrappedChoice(dimension, operands[2]));
    const Variable* own = dimension.shadow.value().index;
    const bool isOffset = own != nullptr && isLinear(formula) && Polynomial(formula).stride(own) == 1;
    return cast(type, isOffset ? shiftedByPeriod(dimension, formula) : wrapped(dimension, formula));
  }

  /// For `(i + c) % n`: `i + c`, which keeps a share's rows together even on the node that has both ends.
  Expr neighbourOf(const Variable& array, const Shadow& shadow, Expr formula) {
    while (formula->kind == Kind::Cast && formula->type.bytes() >= 4) formula = formula->operands[0];
    if (shadow.index == nullptr || formula->op != Op::Rem || !isInvariant(formula->operands[1]))
      return nullptr;
    const Expr own = ref(shadow.index) + index(shadow.offset);
    const Polynomial distance = Polynomial(formula->operands[0]) - Polynomial(own);
    const Expr modulus = cast(kIndex, formula->operands[1]);
    const Expr fits = binary(Op::Eq, modulus, shadow.period);
    if (distance.stride(shadow.index) != 0 || constantOf(fits) == 0 || divides(modulus)) return nullptr;
    require(array, fits);
    const Expr plain = withoutPeriods(distance, modulus, shadow);
    if (plain) return own + plain;
    const Expr offset = nearest(distance.toExpr(), modulus, shadow);
    if (isInvariant(offset) && !divides(distance.toExpr()))
      require(array, binary(Op::Or, less(modulus, index(1)), less(offset, index(shadow.above + 1))));
    return own + offset;
  }

  void require(const Variable& array, const Expr& test) {
    const auto isKnown = [&](const auto& known) { return known.first == &array && same(known.second, test); };
    if (constantOf(test) != 1 && std::ranges::none_of(kernel_.periodTests, isKnown))
      kernel_.periodTests.emplace_back(&array, test);
  }

  Kernel& kernel_;
  Rewriter loading_;
  Variables written_;
  HeldUses uses_;
  std::map<const Variable*, std::vector<Expr>> values_;  ///< All that is assigned to each local.
  std::map<const Variable*, bool> choices_;
  StrayTests strays_;
};

}  // namespace

void unwrapSubscripts(Kernel& kernel) { Unwrapping(kernel).run(); }

}  // namespace xmp::ir
