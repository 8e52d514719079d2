#include <algorithm>

#include "kernel/accesses.h"
#include "kernel/build.h"
#include "kernel/passes.h"
#include "kernel/polynomial.h"

namespace xmp::ir {
namespace {

bool hasRole(const Expr& expr, Role role) {
  return anyNode(expr,
                 [&](const Node& node) { return node.kind == Kind::Ref && node.variable->role == role; });
}

bool divides(const Expr& expr) {
  return anyNode(expr, [](const Node& node) { return node.op == "/" || node.op == "%"; });
}

/// The number that is congruent to `distance` and no further below zero than the shadow reaches.
Expr nearest(const Expr& distance, const Expr& period, const Shadow& shadow) {
  const Expr rest = binary("%", distance + index(shadow.below), period);
  return binary("%", rest + period, period) - index(shadow.below);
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

class Unwrapping {
 public:
  explicit Unwrapping(Kernel& kernel) : kernel_(kernel), loading_(substituting(namedLoads(kernel.body))) {
    for (size_t known = -1; known != remainders_.size();) {
      known = remainders_.size();
      forEachStmt(kernel.body, [&](const Stmt& each) {
        if (each.kind == Stmt::Kind::Assign && each.target->variable->role == Role::Local &&
            holdsRemainder(each.value))
          remainders_.insert(each.target->variable);
      });
    }
  }

  void run() {
    const Variables written = changedBy(kernel_.body);
    rewrite(kernel_.body, [&](const Expr& expr) {
      if (expr->kind != Kind::Ref || !expr->variable->isDistributed) return expr;
      std::vector<Expr> subscripts = expr->operands;
      for (size_t axis = 0; axis < expr->variable->dimensions.size(); ++axis)
        if (expr->variable->dimensions[axis].shadow)
          subscripts[axis] = unwrapped(*expr->variable, axis, subscripts[axis],
                                       written.contains(expr->variable) || expr->variable->updated);
      return withOperands(expr, std::move(subscripts));
    });
  }

 private:
  bool holdsRemainder(const Expr& expr) const {
    return anyNode(expr,
                   [&](const Node& node) { return node.op == "%" || remainders_.contains(node.variable); });
  }

  Expr unwrapped(const Variable& array, size_t axis, const Expr& subscript, bool isWritten) {
    const Dimension& dimension = array.dimensions[axis];
    const Shadow& shadow = dimension.shadow.value();
    Expr formula = rewrite(subscript, loading_);
    if (shadow.index != nullptr && Polynomial(formula).stride(shadow.index) == 1) return formula;
    if (Expr neighbour =
            isWritten || !kernel_.hasPeriodicShadows ? nullptr : neighbourOf(array, shadow, formula))
      return neighbour;
    const bool isIrregular =
        !isStable(formula) || isInvariant(formula) ||
        anyNode(formula, [](const Node& node) { return node.kind == Kind::Select || node.op == "&"; });
    if (!holdsRemainder(formula) && (!kernel_.hasPeriodicShadows || !isIrregular)) return subscript;
    return subscript + select(less(subscript, dimension.lower), shadow.period,
                              select(less(subscript, dimension.lower + dimension.extent), index(0),
                                     index(0) - shadow.period));
  }

  /// For `(i + c) % n`: `i + c`, which keeps a share's rows together even on the node that has both ends.
  Expr neighbourOf(const Variable& array, const Shadow& shadow, Expr formula) {
    while (formula->kind == Kind::Cast && formula->type.bytes() >= 4) formula = formula->operands[0];
    if (shadow.index == nullptr || formula->op != "%" || !isInvariant(formula->operands[1])) return nullptr;
    const Expr own = ref(shadow.index) + index(shadow.offset);
    const Polynomial distance = Polynomial(formula->operands[0]) - Polynomial(own);
    const Expr modulus = cast(kIndex, formula->operands[1]);
    const Expr fits = binary("==", modulus, shadow.period);
    if (distance.stride(shadow.index) != 0 || constantOf(fits) == 0 || divides(modulus)) return nullptr;
    require(array, fits);
    const Expr plain = withoutPeriods(distance, modulus, shadow);
    if (plain) return own + plain;
    const Expr offset = nearest(distance.toExpr(), modulus, shadow);
    if (isInvariant(offset) && !divides(distance.toExpr()))
      require(array, binary("||", less(modulus, index(1)), less(offset, index(shadow.above + 1))));
    return own + offset;
  }

  void require(const Variable& array, const Expr& test) {
    const auto isKnown = [&](const auto& known) { return known.first == &array && same(known.second, test); };
    if (constantOf(test) != 1 && std::ranges::none_of(kernel_.periodTests, isKnown))
      kernel_.periodTests.emplace_back(&array, test);
  }

  Kernel& kernel_;
  Rewriter loading_;
  Variables remainders_;  ///< The locals that may hold the result of a `%`.
};

}  // namespace

void unwrapSubscripts(Kernel& kernel) { Unwrapping(kernel).run(); }

}  // namespace xmp::ir
