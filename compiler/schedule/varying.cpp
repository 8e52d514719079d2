#include "schedule/varying.h"

#include <algorithm>

namespace xmp::ir {

Varying::Varying(const Block& body, const Variable* index) : variables_{index} {
  const Variables declared = declaredBy(body);
  for (const Variable* variable : changedBy(body))
    if (variable->role == Role::Local && !declared.contains(variable)) variables_.insert(variable);
  for (size_t known = 0; known != variables_.size();) {
    known = variables_.size();
    spread(body, false);
  }
}

bool Varying::diverges(const Stmt& statement) const {
  if (statement.kind == Stmt::Kind::Assign) return false;
  return statement.kind == Stmt::Kind::Scope ||
         std::ranges::any_of(statement.expressions(), [&](const Expr* expr) { return (*this)(*expr); });
}

void Varying::spread(const Block& block, bool divergent) {
  for (const Stmt& statement : block) {
    if (statement.kind == Stmt::Kind::Assign &&
        (divergent || (*this)(statement.value) || (*this)(statement.target))) {
      const Variable* target = targetOf(statement)->variable;
      if (target->role == Role::Local) variables_.insert(target);
    }
    spread(statement.body, divergent || diverges(statement));
    spread(statement.otherwise, divergent || diverges(statement));
  }
}

}  // namespace xmp::ir
