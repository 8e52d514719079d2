#include "ir/walk.h"

#include <algorithm>
#include <tuple>

#include "ir/build.h"

namespace xmp::ir {
namespace {

bool usesOnly(const Expr& expr, std::initializer_list<Role> roles) {
  return !anyNode(expr, [&](const Node& node) {
    return node.kind == Kind::Ref && std::ranges::count(roles, node.variable->role) == 0;
  });
}

bool anyStmt(Statements statements, const std::function<bool(const Stmt&)>& holds) {
  return std::ranges::any_of(statements, [&](const Stmt& statement) {
    return holds(statement) || anyStmt(statement.body, holds) || anyStmt(statement.otherwise, holds);
  });
}

}  // namespace

void forEachStmt(Statements statements, const std::function<void(const Stmt&)>& visit) {
  anyStmt(statements, [&](const Stmt& statement) {
    visit(statement);
    return false;
  });
}

void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  if (!expr) return;
  visit(expr);
  for (const Expr& operand : expr->operands) forEachNode(operand, visit);
}

void forEachNode(Statements statements, const std::function<void(const Expr&)>& visit) {
  forEachStmt(statements, [&](const Stmt& statement) {
    for (const Expr* expr : statement.expressions()) forEachNode(*expr, visit);
  });
}

void forEachBlock(Block& block, const std::function<void(Block&)>& visit) {
  for (Stmt& statement : block) {
    if (!statement.body.empty()) forEachBlock(statement.body, visit);
    if (!statement.otherwise.empty()) forEachBlock(statement.otherwise, visit);
  }
  visit(block);
}

bool anyNode(const Expr& expr, const std::function<bool(const Node&)>& holds) {
  return expr && (holds(*expr) || std::ranges::any_of(expr->operands, [&](const Expr& operand) {
                    return anyNode(operand, holds);
                  }));
}

Expr rewrite(const Expr& expr, const Rewriter& rewriter) {
  if (!expr) return expr;
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : operands) operand = rewrite(operand, rewriter);
  return rewriter(withOperands(expr, std::move(operands)));
}

void rewrite(Block& block, const Rewriter& rewriter) {
  forEachBlock(block, [&](Block& inner) {
    for (Stmt& statement : inner)
      for (Expr* expr : statement.expressions()) *expr = rewrite(*expr, rewriter);
  });
}

Rewriter substituting(std::map<const Variable*, Expr> values) {
  return [values = std::move(values)](const Expr& expr) {
    const auto found = values.find(expr->variable);
    return found == values.end() ? expr : cast(expr->type, found->second);
  };
}

Rewriter renaming(std::map<const Variable*, Variable*> variables) {
  return [variables = std::move(variables)](const Expr& expr) {
    const auto found = variables.find(expr->variable);
    if (found == variables.end()) return expr;
    Node node = *expr;
    node.variable = found->second;
    return make(std::move(node));
  };
}

const Expr& targetOf(const Stmt& assignment) {
  return assignment.target->kind == Kind::Ref ? assignment.target : assignment.target->operands[0];
}

std::vector<Expr> readsOf(const Stmt& statement) {
  std::vector<Expr> found;
  const auto collect = [&](const Expr& expr) {
    if (expr->kind == Kind::Ref) found.push_back(expr);
  };
  if (statement.target)
    for (const Expr& subscript : targetOf(statement)->operands) forEachNode(subscript, collect);
  for (const Expr& expr : {statement.value, statement.from, statement.to, statement.step})
    forEachNode(expr, collect);
  return found;
}

bool reads(Statements statements, const Variable* variable) {
  return anyStmt(statements, [&](const Stmt& statement) {
    return std::ranges::any_of(readsOf(statement),
                               [&](const Expr& read) { return read->variable == variable; });
  });
}

bool mentions(Statements statements, const Variable* variable) {
  const auto names = [&](const Node& node) { return node.variable == variable; };
  return anyStmt(statements, [&](const Stmt& statement) {
    return statement.variable == variable ||
           std::ranges::any_of(statement.expressions(),
                               [&](const Expr* expr) { return anyNode(*expr, names); });
  });
}

Variables changedBy(Statements statements) {
  Variables changed;
  forEachStmt(statements, [&](const Stmt& statement) {
    if (statement.kind == Stmt::Kind::Assign) changed.insert(targetOf(statement)->variable);
    if (statement.kind == Stmt::Kind::For) changed.insert(statement.variable);
  });
  return changed;
}

Variables declaredBy(Statements statements) {
  Variables declared;
  forEachStmt(statements, [&](const Stmt& statement) {
    if (statement.variable != nullptr) declared.insert(statement.variable);
  });
  return declared;
}

bool escapes(Statements statements) {
  std::set<int> inside;
  return anyStmt(statements, [&](const Stmt& statement) {
    if (statement.kind == Stmt::Kind::Scope) inside.insert(statement.label);
    return statement.kind == Stmt::Kind::Exit && !inside.contains(statement.label);
  });
}

bool hasLoop(Statements statements) {
  return anyStmt(statements, [](const Stmt& statement) {
    return statement.kind == Stmt::Kind::For || statement.kind == Stmt::Kind::While;
  });
}

bool hasBarrier(Statements statements) {
  return anyStmt(statements, [](const Stmt& each) { return each.value && each.value->op == Op::Barrier; });
}

long sizeOf(Statements statements) {
  long nodes = 0;
  forEachNode(statements, [&](const Expr& /*expr*/) { ++nodes; });
  return nodes;
}

bool dependsOn(const Expr& expr, const Variables& variables) {
  return anyNode(expr, [&](const Node& node) { return variables.contains(node.variable); });
}

bool isInvariant(const Expr& expr) { return usesOnly(expr, {Role::Value, Role::Builtin}); }

bool isStable(const Expr& expr) { return usesOnly(expr, {Role::Value, Role::Builtin, Role::Index}); }

bool same(const Expr& left, const Expr& right) {
  const auto key = [](const Node& node) {
    return std::tie(node.kind, node.type, node.op, node.integer, node.real, node.variable, node.fields);
  };
  return key(*left) == key(*right) && std::ranges::equal(left->operands, right->operands, same);
}

}  // namespace xmp::ir
