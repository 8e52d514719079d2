#include <algorithm>

#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// Whether a NaN in any operand gives a NaN.
bool passesNanOn(const Expr& expr) {
  if (expr->kind == Kind::Constant || expr->kind == Kind::Ref)
    return !anyNode(expr, [&](const Node& each) { return &each != expr.get() && each.type.isReal(); });
  if (!anyNode(expr, [](const Node& each) { return each.type.isReal(); })) return true;
  return expr->type.isReal() &&
         (expr->kind == Kind::Cast || expr->is(Op::Add, Op::Sub, Op::Neg, Op::Mul, Op::Div)) &&
         std::ranges::all_of(expr->operands, passesNanOn);
}

/// Whether a variable's value after a run of a block depends on its value before.
bool accumulates(const Block& body, const Variable* variable) {
  Variables dependent{variable};
  for (const Stmt& each : body) {
    if (each.kind != Assign) continue;
    if (dependsOn(each.value, dependent)) {
      dependent.insert(each.target->variable);
    } else {
      dependent.erase(each.target->variable);
    }
  }
  return dependent.contains(variable);
}

Block withDeferredRepairs(Kernel& kernel, const Stmt& loop) {
  Stmt quick = loop;
  std::erase_if(quick.body, std::mem_fn(&Stmt::isRare));
  const Variables own = declaredBy(loop.body);
  std::vector<Expr> sums;
  for (const Stmt& each : quick.body) {
    if (each.kind == Declare) continue;
    if (each.kind != Assign || each.target->variable->role != Role::Local || !each.target->operands.empty() ||
        !passesNanOn(each.value))
      return {loop};
    const Variable* target = each.target->variable;
    if (own.contains(target) || std::ranges::count(sums, target, &Node::variable) > 0) continue;
    if (!target->type.isReal() || !accumulates(quick.body, target)) return {loop};
    sums.push_back(each.target);
  }
  // Only a repair of the loop's own values can wait.
  for (const Stmt& each : loop.body)
    if (each.isRare() && !std::ranges::includes(own, changedBy(each.body))) return {loop};
  if (sums.empty()) return {loop};

  Block result;
  Block again;
  Expr failed;
  for (const Expr& sum : sums) {
    again.push_back(assign(sum, define(kernel, result, sum->variable->name + "_before", sum)));
    failed = failed ? binary(Op::Or, failed, binary(Op::Ne, sum, sum)) : binary(Op::Ne, sum, sum);
  }
  // Each copy of the loop declares variables of its own.
  Block careful{loop};
  std::map<const Variable*, Variable*> copies;
  forEachBlock(careful, [&](Block& block) {
    for (Stmt& each : block)
      if (Variable* original = each.variable) copies[original] = each.variable = kernel.add(*original);
  });
  rewrite(careful, renaming(copies));
  append(again, std::move(careful));
  append(result, {std::move(quick), ifThen(failed, std::move(again))});
  result.back().expectedTrips = 0;
  return result;
}

}  // namespace

void deferRepairs(Kernel& kernel) {
  forEachBlock(kernel.body.front().body, [&](Block& block) {
    Block result;
    for (Stmt& each : block) {
      if (each.kind == For && std::ranges::any_of(each.body, &Stmt::isRare)) {
        append(result, withDeferredRepairs(kernel, each));
      } else {
        result.push_back(std::move(each));
      }
    }
    block = std::move(result);
  });
}

}  // namespace xmp::ir
