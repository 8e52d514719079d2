#include "schedule/linear_values.h"

#include <algorithm>
#include <climits>

#include "ir/build.h"
#include "schedule/footprint/value_ranges.h"

namespace xmp::ir {
namespace {

using linear::Relation;

bool isAtom(const Expr& expr) {
  return isSafeToEvaluate(expr) && !anyNode(expr, [](const Node& node) { return node.type.isReal(); });
}

/// A number with the same lowest bit.
Expr withSumsForXors(const Expr& expr) {
  return expr->op != Op::BitXor
             ? expr
             : binary(Op::Add, withSumsForXors(expr->operands[0]), withSumsForXors(expr->operands[1]));
}

}  // namespace

int LinearValues::atomOf(const Expr& expr) {
  const auto known = std::ranges::find_if(atoms_, [&](const Expr& each) { return same(each, expr); });
  const auto number = static_cast<int>(known - atoms_.begin());
  if (known == atoms_.end()) atoms_.push_back(expr);
  return number;
}

linear::Form LinearValues::of(const Expr& expr, const Guess& guess) {
  linear::Form found = find(expr, guess);
  return found.empty() && guess ? guess(expr) : std::move(found);
}

linear::Form LinearValues::find(const Expr& expr, const Guess& guess) {
  const auto operand = [&](int which) { return of(expr->operands[which], guess); };
  const auto choice = [&](const Expr& condition, const linear::Form& yes, const linear::Form& no) {
    return yes.empty() || no.empty() ? linear::Form()
                                     : (where(condition, true) + yes) | (where(condition, false) + no);
  };
  if (!expr->type.isInteger())
    return expr->type == kTruth ? choice(expr, linear::constant(1), linear::constant(0)) : linear::Form();
  if (constantOf(expr)) return linear::constant(Polynomial(expr).constant().value_or(0));
  if (const auto known = indices_.find(expr->variable); known != indices_.end()) return known->second;
  const bool isPlain = expr->type.isSigned() && (expr->is(Op::Add, Op::Sub, Op::Mul) ||
                                                 (expr->kind == Kind::Cast && expr->type == kIndex));
  if (!isPlain && isAtom(expr)) return linear::atom(atomOf(expr));
  if (expr->kind == Kind::Cast)
    return expr->type.bytes() >= 4 ? operand(0) : upTo(operand(0), limitsOf(expr->type).second);
  if (expr->kind == Kind::Select) return choice(expr->operands[0], operand(1), operand(2));
  switch (expr->op) {
    case Op::Neg: return linear::constant(0) - operand(0);
    case Op::Add: return operand(0) + operand(1);
    case Op::Sub: return operand(0) - operand(1);
    case Op::Mul: return operand(0) * operand(1);
    case Op::Least: return lesserOf(operand(0), operand(1));
    case Op::Most: return greaterOf(operand(0), operand(1));
    case Op::Div: return counters.quotient(upTo(operand(0), INT_MAX), operand(1));
    case Op::Rem: return counters.remainder(upTo(operand(0), INT_MAX), operand(1));
    default: return expr->kind == Kind::Binary ? ofBits(*expr, guess) : linear::Form();
  }
}

linear::Form LinearValues::ofBits(const Node& node, const Guess& guess) {
  const long bits = constantOf(node.operands[1]).value_or(-1);
  if (bits < 0 || bits > (node.op == Op::BitAnd ? INT_MAX : 30)) return {};
  if (node.op == Op::Shl) return of(node.operands[0], guess) * linear::constant(1L << bits);
  if (node.op == Op::Shr)
    return counters.quotient(upTo(of(node.operands[0], guess), INT_MAX), linear::constant(1L << bits));
  if (node.op != Op::BitAnd || (bits & (bits + 1)) != 0) return {};
  return counters.remainder(of(bits == 1 ? withSumsForXors(node.operands[0]) : node.operands[0], guess),
                            linear::constant(bits + 1));
}

linear::Form LinearValues::where(const Expr& condition, bool holds) {
  static const std::map<Op, Relation> kRelations{{Op::Eq, Relation::Equal},   {Op::Ne, Relation::Unequal},
                                                 {Op::Lt, Relation::Less},    {Op::Le, Relation::AtMost},
                                                 {Op::Gt, Relation::Greater}, {Op::Ge, Relation::AtLeast}};
  const auto& operands = condition->operands;
  if (condition->op == Op::Not) return where(operands[0], !holds);
  if (isAtom(condition))
    return linear::where(linear::atom(atomOf(condition)), holds ? Relation::Greater : Relation::AtMost,
                         linear::constant(0));
  if (condition->op == (holds ? Op::And : Op::Or))
    return where(operands[0], holds) + where(operands[1], holds);
  if (condition->is(Op::And, Op::Or)) return where(operands[0], holds) | where(operands[1], holds);
  if (!isComparison(condition->op) && condition->kind != Kind::Cast) return linear::somewhere();
  const Relation relation = condition->kind == Kind::Cast ? Relation::Unequal : kRelations.at(condition->op);
  return linear::where(of(operands[0]), holds ? relation : oppositeOf(relation),
                       operands.size() > 1 ? of(operands[1]) : linear::constant(0),
                       operands[0]->type.isSigned());
}

linear::Form LinearValues::enter(const Stmt& loop, int counter, bool isNumbered) {
  const linear::Form from = of(loop.from);
  const linear::Form to = of(loop.to);
  const bool isUnit = !isNumbered && constantOf(loop.step) == 1;
  const linear::Form own = linear::counter(counter);
  const linear::Form start = isUnit ? from : linear::constant(0);
  const linear::Form value = isUnit ? own : from + (of(loop.step) * own);
  if (from.empty() || value.empty()) return linear::somewhere();
  indices_[loop.variable] = value;
  return linear::where(own, Relation::AtLeast, start) +
         (to.empty() ? linear::somewhere() + linear::where(own, Relation::AtMost, start)
                     : linear::where(value, loop.descending ? Relation::Greater : Relation::Less, to));
}

}  // namespace xmp::ir
