#include <fmt/core.h>

#include <algorithm>

#include "ir/build.h"
#include "ir/coverage.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

/// The body of the innermost independent loop that holds all uses of a variable.
Block& iterationFor(Block& body, const Variable* variable) {
  const auto uses = [&](const Stmt& statement) { return mentions(only(statement), variable); };
  Block* iteration = &body;
  for (Block* block = &body; std::ranges::count_if(*block, uses) == 1;) {
    Stmt& user = *std::ranges::find_if(*block, uses);
    const bool inHeader = std::ranges::count(readsOf(user), variable, &Node::variable) != 0;
    if (user.body.empty() || !user.otherwise.empty() || inHeader) break;
    block = &user.body;
    if (user.independent) iteration = block;
  }
  return *iteration;
}

std::vector<Expr> writesTo(const Block& block, const Variable* variable) {
  std::vector<Expr> writes;
  forEachStmt(block, [&](const Stmt& statement) {
    if (statement.target && statement.target->variable == variable) writes.push_back(statement.target);
  });
  return writes;
}

bool isSubscripted(const Expr& write) { return !write->operands.empty(); }

const char* likelyOperatorOf(const Block& body, const Variable* variable) {
  const char* spelling = "+";
  forEachNode(body, [&](const Expr& each) {
    const auto isOwn = [&](const Expr& operand) { return operand->variable == variable; };
    if (std::ranges::none_of(each->operands, isOwn)) return;
    if (each->is(Op::Fmax, Op::Fmin)) spelling = each->op == Op::Fmax ? "max" : "min";
    if (each->is(Op::Lt, Op::Le, Op::Gt, Op::Ge))
      spelling = each->is(Op::Lt, Op::Le) == isOwn(each->operands[0]) ? "max" : "min";
  });
  return spelling;
}

}  // namespace

void declareInIteration(Kernel& kernel, Variable* variable) {
  variable->role = Role::Local;
  if (!mentions(kernel.body, variable)) return;
  Block& iteration = iterationFor(kernel.body, variable);
  iteration.insert(iteration.begin(), declare(variable));
}

void privatiseScalars(Kernel& kernel) {
  for (Variable* variable : kernel.withRole(Role::Value)) {
    const std::vector<Expr> writes = writesTo(kernel.body, variable);
    if (writes.empty()) continue;
    if (std::ranges::any_of(writes, isSubscripted)) {
      variable->role = Role::Memory;
    } else if (const Expr read = exposedRead(iterationFor(kernel.body, variable), variable)) {
      throw UserError{
          writes.front()->where,
          fmt::format("iterations share '{0}' and write it; add a clause such as 'reduction({1}:{0})', or "
                      "assign it in each iteration before reading it",
                      variable->name, likelyOperatorOf(kernel.body, variable)),
          read->where, "this may read what another iteration wrote"};
    } else {
      declareInIteration(kernel, variable);
    }
  }
}

void privatiseArrays(Kernel& kernel) {
  // Indices whose values differ between iterations.
  Variables moving;
  forEachStmt(kernel.body, [&](const Stmt& loop) {
    const auto moves = [&](const Expr& bound) { return !isStable(bound) || dependsOn(bound, moving); };
    if (loop.kind == Stmt::Kind::For && (loop.independent || (moves(loop.from) && moves(loop.to))))
      moving.insert(loop.variable);
  });
  const auto isFixed = [&](const Expr& write) {
    return std::ranges::all_of(write->operands, [&](const Expr& subscript) {
      return isStable(subscript) && !dependsOn(subscript, moving);
    });
  };
  for (Variable* variable : kernel.withRole(Role::Memory)) {
    if (variable->isPointer || variable->isDistributed || !constantOf(elementCount(*variable))) continue;
    const std::vector<Expr> writes = writesTo(kernel.body, variable);
    if (reads(kernel.body, variable) && std::ranges::any_of(writes, isFixed) &&
        !exposedRead(iterationFor(kernel.body, variable), variable))
      declareInIteration(kernel, variable);
  }
}

}  // namespace xmp::ir
