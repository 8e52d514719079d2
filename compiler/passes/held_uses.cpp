#include "passes/held_uses.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

bool dividesByVariable(const Expr& expr) {
  return anyNode(expr,
                 [](const Node& node) { return node.is(Op::Div, Op::Rem) && !constantOf(node.operands[1]); });
}

/// Whether a condition, however it comes out, leaves one index a range.
bool narrowsOneIndex(const Expr& condition) {
  if (isInvariant(condition)) return !dividesByVariable(condition);
  if (condition->is(Op::Not, Op::And, Op::Or))
    return std::ranges::all_of(condition->operands, narrowsOneIndex);
  if (!isComparison(condition->op) || !condition->operands[0]->type.isInteger() || !isStable(condition))
    return false;
  std::set<Variable*> indices;
  forEachNode(condition, [&](const Expr& each) {
    if (each->kind == Kind::Ref && each->variable->role == Role::Index) indices.insert(each->variable);
  });
  return indices.size() == 1 &&
         (Polynomial(condition->operands[0]) - Polynomial(condition->operands[1])).stride(*indices.begin());
}

Expr withoutWidening(const Expr& expr) {
  const bool widens =
      expr->kind == Kind::Cast && expr->operands[0]->type.isInteger() && expr->type.bytes() >= 4;
  return widens ? withoutWidening(expr->operands[0]) : expr;
}

}  // namespace

HeldUses::HeldUses(const Kernel& kernel)
    : bounds_(kernel), written_(changedBy(kernel.body)), mayTest_(kernel.mayTestUses) {
  for (const DeclaredLoop& loop : kernel.nest) nest_.insert(loop.index);
  const auto noteTest = [&](const Expr& condition) {
    skipsIndices_ |= isStable(condition) && !isInvariant(condition) && dependsOn(condition, nest_) &&
                     !narrowsOneIndex(condition);
  };
  forEachStmt(kernel.body, [&](const Stmt& each) {
    if (each.kind == Stmt::Kind::If) noteTest(each.value);
    if (each.kind == Stmt::Kind::For && isStable(each.from) && isStable(each.to))
      regular_.insert(each.variable);
  });
  forEachNode(kernel.body, [&](const Expr& each) {
    if (each->kind == Kind::Select) noteTest(each->operands[0]);
  });
}

bool HeldUses::isCertain(const Dimension& dimension, const Expr& subscript) const {
  const Held held = dimension.held.value_or(Held());
  if (held.index == nullptr) return false;
  if (const Expr choice = withoutWidening(subscript); choice->kind == Kind::Select)
    return isCertain(dimension, choice->operands[1]) && isCertain(dimension, choice->operands[2]);
  const Expr offset = (Polynomial(subscript) - Polynomial(ref(held.index))).toExpr();
  return bounds_.of(offset).isWithin(held.lowest, held.highest);
}

bool HeldUses::isTestable(const Expr& subscript, bool isOffset) const {
  if (!mayTest_) return false;
  if (const Expr choice = withoutWidening(subscript); choice->kind == Kind::Select)
    return narrowsOneIndex(choice->operands[0]) && isTestable(choice->operands[1], true) &&
           isTestable(choice->operands[2], true) && isStable(choice);
  Variables seen;
  return (isOffset || !skipsIndices_) && hasCloseBounds(subscript, seen);
}

bool HeldUses::hasCloseBounds(const Expr& expr, Variables& seen) const {
  if (!expr->type.isInteger()) return false;
  if (isInvariant(expr) && !dividesByVariable(expr) && !anyNode(expr, [](const Node& node) {
        return node.kind == Kind::Math || (node.kind == Kind::Ref && !node.operands.empty());
      }))
    return true;
  if (expr->kind == Kind::Ref)
    return regular_.contains(expr->variable) ? seen.insert(expr->variable).second : isTable(expr);
  return (expr->kind == Kind::Cast || expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul, Op::Div, Op::Rem, Op::Shl,
                                               Op::Shr, Op::Least, Op::Most)) &&
         std::ranges::all_of(expr->operands, [&](const Expr& each) { return hasCloseBounds(each, seen); });
}

/// A small array of offsets, which a launch can read through.
bool HeldUses::isTable(const Expr& reference) const {
  constexpr long kMostEntries = 1024;
  const Variable& array = *reference->variable;
  return array.role == Role::Memory && !array.isPointer && !array.isDistributed &&
         !written_.contains(&array) && reference->fields.empty() &&
         constantOf(elementCount(array)).value_or(kMostEntries + 1) <= kMostEntries &&
         !dependsOn(reference, nest_);
}

}  // namespace xmp::ir
