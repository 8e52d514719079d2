#include "schedule/cpu/interior.h"

#include <algorithm>
#include <ranges>

#include "ir/build.h"
#include "ir/polynomial.h"
#include "passes/propagate_indices.h"
#include "schedule/cost.h"

namespace xmp::ir {
namespace {

/// A comparison with a larger constant is taken to be about the loop's upper end.
constexpr long kWidestEdge = 16;
constexpr long kFewestSplitTrips = 32;
constexpr long kMostDoubts = 3;
constexpr double kLeastMoreWork = 1.5;

/// Whether its Polynomial has its very value, and can be worked out ahead of any condition.
bool isPolynomial(const Expr& expr) {
  return isStable(expr) && !anyNode(expr, [](const Node& node) {
           return !node.type.isInteger() || !node.type.isSigned() ||
                  (node.kind == Kind::Ref && !node.operands.empty()) ||
                  (node.kind == Kind::Cast && node.type.bytes() < node.operands[0]->type.bytes()) ||
                  (node.is(Op::Div, Op::Rem) && constantOf(node.operands[1]).value_or(0) <= 0);
         });
}

bool isSmall(std::optional<long> number) {
  return number && -kWidestEdge <= *number && *number <= kWidestEdge;
}

Expr folded(const Expr& expr) {
  const auto& operands = expr->operands;
  if (expr->kind == Kind::Select)
    return constantOf(operands[0]) ? select(operands[0], operands[1], operands[2]) : expr;
  if (expr->op == Op::Not && constantOf(operands[0]))
    return constant(kTruth, constantOf(operands[0]) == 0 ? 1 : 0);
  if (!expr->is(Op::And, Op::Or)) return expr;
  for (const int side : {0, 1})
    if (const std::optional<long> known = constantOf(operands[side]))
      return (*known != 0) == (expr->op == Op::Or) ? operands[side] : operands[1 - side];
  return expr;
}

class Interior {
 public:
  /// The interior lies above the `widths`.
  Interior(const Stmt& loop, std::vector<Polynomial> widths)
      : loop_(loop), changing_(changedBy(loop.body)), widths_(std::move(widths)) {}

  /// The places that it has taken for the loop's upper end, but that may be the width of its lower edge.
  std::vector<Polynomial> doubts;

  std::optional<Stmt> find() {
    Stmt inside = loop_;
    // What one round decides may make a formula of a variable that the next compares.
    for (int round = 0; round < 2; ++round) {
      propagateChoices(inside.body);
      inside.body = decided(std::move(inside.body));
    }
    if (firsts_.empty() && ends_.empty()) return std::nullopt;
    propagateChoices(inside.body);
    for (const Polynomial& first : firsts_) inside.from = most(inside.from, first.toExpr());
    for (const Polynomial& end : ends_) inside.to = least(inside.to, end.toExpr());
    inside.from = least(inside.from, most(loop_.from, loop_.to));
    inside.to = most(inside.from, inside.to);
    return inside;
  }

 private:
  Block decided(Block block) {
    Block out;
    for (Stmt& each : block) {
      for (Expr* expr : each.expressions())
        *expr = rewrite(*expr, [&](const Expr& node) { return decided(node); });
      if (const std::optional<long> known =
              each.kind == Stmt::Kind::If ? constantOf(each.value) : std::nullopt) {
        append(out, decided(std::move(*known != 0 ? each.body : each.otherwise)));
        continue;
      }
      around_.push_back(&each);
      each.body = decided(std::move(each.body));
      around_.pop_back();
      each.otherwise = decided(std::move(each.otherwise));
      out.push_back(std::move(each));
    }
    return out;
  }

  Expr decided(const Expr& expr) {
    if (expr->kind != Kind::Binary || !std::ranges::all_of(expr->operands, isPolynomial)) return folded(expr);
    if (expr->op == Op::Rem) return unwrapped(expr);
    if (!isComparison(expr->op)) return expr;
    const Polynomial difference = Polynomial(expr->operands[0]) - Polynomial(expr->operands[1]);
    const long sign = difference.stride(loop_.variable).value_or(0);
    if (sign != 1 && sign != -1) return expr;
    const Polynomial crossing = Polynomial(ref(loop_.variable)) - (difference * sign);
    const bool isAbove = isSmall((crossing - Polynomial(loop_.from)).constant()) ||
                         isSmall(constantOf(expr->operands[0])) || isSmall(constantOf(expr->operands[1])) ||
                         std::ranges::count(widths_, crossing) > 0;
    if (!isAbove && std::ranges::count(doubts, crossing) == 0 &&
        std::ranges::all_of(crossing.terms(),
                            [](const Polynomial::Term& each) { return each.coefficient > 0; }))
      doubts.push_back(crossing);
    const std::optional<Polynomial> limit = extremeOf(crossing, isAbove);
    if (!limit) return expr;
    isAbove ? tighten(firsts_, *limit + 1, 1) : tighten(ends_, *limit, -1);
    const bool isGreater = isAbove == (sign > 0);
    const bool holds =
        expr->op == Op::Ne || (isGreater ? expr->is(Op::Gt, Op::Ge) : expr->is(Op::Lt, Op::Le));
    return constant(kTruth, holds ? 1 : 0);
  }

  /// Of `(i + c) % n` and `(i + c + n) % n`.
  Expr unwrapped(const Expr& remainder) {
    Polynomial place(remainder->operands[0]);
    const Polynomial period(remainder->operands[1]);
    if (place.stride(loop_.variable) != 1 || period.stride(loop_.variable) != 0 ||
        period.constant().value_or(kFewestSplitTrips) < kFewestSplitTrips)
      return remainder;
    // The sum's constant term, or its count of terms, tells whether a period has been added.
    const auto weightOf = [](const Polynomial& sum) {
      std::pair<long, long> weight;
      for (const Polynomial::Term& term : sum.terms())
        term.factors.empty() ? weight.second = std::labs(term.coefficient) : ++weight.first;
      return weight;
    };
    if (weightOf(place - period) < weightOf(place)) place = place - period;
    const Polynomial zero = Polynomial(ref(loop_.variable)) - place;
    const std::optional<Polynomial> first = extremeOf(zero, true);
    const std::optional<Polynomial> end = extremeOf(zero + period, false);
    if (!first || !end) return remainder;
    tighten(firsts_, *first, 1);
    tighten(ends_, *end, -1);
    return cast(remainder->type, place.toExpr());
  }

  /// Over the inner loops around the statement at hand.
  std::optional<Polynomial> extremeOf(Polynomial value, bool isHighest) const {
    for (auto each = around_.rbegin(); each != around_.rend(); ++each) {
      const Stmt& inner = **each;
      if (inner.kind != Stmt::Kind::For || !value.dependsOn({inner.variable})) continue;
      const std::optional<long> stride = value.stride(inner.variable);
      if (!stride || inner.descending || !isPolynomial(inner.from) || !isPolynomial(inner.to))
        return std::nullopt;
      const Polynomial at = (*stride > 0) == isHighest ? Polynomial(inner.to) - 1 : Polynomial(inner.from);
      value = value + ((at - Polynomial(ref(inner.variable))) * *stride);
    }
    return value.dependsOn(changing_) || value.dependsOn({loop_.variable}) ? std::nullopt
                                                                           : std::optional(value);
  }

  static void tighten(std::vector<Polynomial>& bounds, const Polynomial& bound, long inward) {
    for (Polynomial& known : bounds)
      if (const std::optional<long> distance = (bound - known).constant()) {
        if (*distance * inward > 0) known = bound;
        return;
      }
    bounds.push_back(bound);
  }

  const Stmt& loop_;
  Variables changing_;
  std::vector<const Stmt*> around_;
  std::vector<Polynomial> widths_, firsts_, ends_;
};

}  // namespace

std::optional<Stmt> interiorOf(const Stmt& loop) {
  if (constantTrips(loop).value_or(kFewestSplitTrips) < kFewestSplitTrips || !isStable(loop.from) ||
      !isStable(loop.to))
    return std::nullopt;
  Interior first(loop, {});
  std::optional<Stmt> best = first.find();
  // Most of the work is in the interior.
  std::vector<Polynomial> widths;
  for (const Polynomial& doubt : first.doubts | std::views::take(kMostDoubts)) {
    widths.push_back(doubt);
    std::optional<Stmt> other = Interior(loop, widths).find();
    if (other && best && estimateCost(other->body) > kLeastMoreWork * estimateCost(best->body)) {
      best = std::move(other);
    } else {
      widths.pop_back();
    }
  }
  return best;
}

}  // namespace xmp::ir
