#include "schedule/cpu/varying.h"

#include <algorithm>

namespace xmp::ir {

using enum Stmt::Kind;

Varying::Varying(const Block& body, const Variable* index, bool inTurns)
    : variables_{index}, inTurns_(inTurns) {
  const Variables declared = declaredBy(body);
  for (const Variable* variable : changedBy(body))
    if (variable->role == Role::Partial || (variable->role == Role::Local && !declared.contains(variable)))
      variables_.insert(variable);
  forEachNode(body, [&](const Expr& expr) {
    if (expr->variable != nullptr && expr->variable->updated) variables_.insert(expr->variable);
  });
  for (size_t known = 0; known != variables_.size();) {
    known = variables_.size();
    spread(body, {});
  }
}

bool Varying::someLeave(const Block& block, int label, bool divergent) const {
  return std::ranges::any_of(block, [&](const Stmt& statement) {
    if (statement.kind == Exit) return divergent && statement.label == label;
    if (!escapes(only(statement))) return false;
    const bool inner = divergent || diverges(statement);
    return someLeave(statement.body, label, inner) || someLeave(statement.otherwise, label, inner);
  });
}

bool Varying::diverges(const Stmt& statement) const {
  if (statement.kind == Assign || statement.kind == Effect) return false;
  if (statement.kind == Scope) return someLeave(statement.body, statement.label, false);
  return std::ranges::any_of(statement.expressions(), [&](const Expr* expr) { return (*this)(*expr); });
}

void Varying::spread(const Block& block, Variables together) {
  Variables own;
  for (const Stmt& statement : block) {
    if (statement.kind == Declare) together.insert(*own.insert(statement.variable).first);
    if (statement.kind == For && ((*this)(statement.from) || (*this)(statement.step)))
      variables_.insert(statement.variable);
    if (statement.kind == Assign || statement.kind == Effect) {
      // An Effect writes its first operand.
      const Expr& target = statement.kind == Assign ? targetOf(statement) : statement.value->operands.at(0);
      if ((target->variable->role == Role::Local || target->variable->role == Role::Index) &&
          (!together.contains(target->variable) || (*this)(statement.value) || (*this)(statement.target)))
        variables_.insert(target->variable);
    }
    if (statement.body.empty() && statement.otherwise.empty()) continue;
    Variables inner = together;
    // The iterations that leave a loop early have no more use for a counter that nothing reads after it.
    const Statements later(&statement + 1, block.data() + block.size());
    if (diverges(statement))
      std::erase_if(inner, [&](const Variable* variable) {
        return inTurns_ || statement.kind == If || !own.contains(variable) || mentions(later, variable);
      });
    spread(statement.body, inner);
    spread(statement.otherwise, inner);
  }
}

}  // namespace xmp::ir
