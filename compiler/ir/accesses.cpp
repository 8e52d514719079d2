#include "ir/accesses.h"

#include <algorithm>

#include "ir/polynomial.h"

namespace xmp::ir {
namespace {

void collect(const Expr& expr, Access context, std::vector<Access>& found) {
  if (!expr) return;
  if (expr->kind == Kind::Ref &&
      (expr->variable->role == Role::Memory || expr->variable->role == Role::Scratch)) {
    found.push_back(context);
    found.back().ref = expr;
  }
  context.written = false;
  for (const Expr& operand : expr->operands) {
    collect(operand, context, found);
    context.conditional |= expr->isLazy();
  }
}

void collect(Statements statements, Access context, std::vector<Access>& found) {
  for (const Stmt& statement : statements) {
    Access inner = context;
    for (const Expr* expr : statement.expressions()) {
      inner.written = expr == &statement.target;
      collect(*expr, inner, found);
    }
    if (statement.kind == Stmt::Kind::For) inner.loops.push_back(&statement);
    const bool leaves = escapes(only(statement));
    inner.conditional |= statement.kind == Stmt::Kind::If || statement.kind == Stmt::Kind::While || leaves;
    collect(statement.body, inner, found);
    collect(statement.otherwise, inner, found);
    context.conditional |= leaves;
  }
}

class LoadNames {
 public:
  explicit LoadNames(const Block& body) : changed_(changedBy(body)) {
    forEachStmt(body, [&](const Stmt& statement) {
      if (statement.kind == Stmt::Kind::Assign) ++assignments_[targetOf(statement)->variable];
    });
  }

  void find(const Block& block) {
    Variables declared;
    for (const Stmt& statement : block) {
      if (statement.kind == Stmt::Kind::Declare) declared.insert(statement.variable);
      if (statement.kind == Stmt::Kind::Assign && declared.contains(statement.target->variable))
        consider(statement.target->variable, rewrite(statement.value, substituting(formulas)));
      find(statement.body);
      find(statement.otherwise);
    }
  }

  std::map<const Variable*, Expr> formulas;

 private:
  void consider(const Variable* variable, const Expr& value) {
    constexpr int kMostNodes = 40;
    int nodes = 0;
    const bool varies = anyNode(value, [&](const Node& node) {
      if (++nodes > kMostNodes) return true;
      if (node.kind != Kind::Ref) return false;
      const Role role = node.variable->role;
      return role == Role::Memory ? !node.type.isInteger() || changed_.contains(node.variable)
                                  : role != Role::Index && role != Role::Value;
    });
    if (variable->type.isInteger() && variable->dimensions.empty() && assignments_[variable] == 1 && !varies)
      formulas[variable] = value;
  }

  Variables changed_;
  std::map<const Variable*, int> assignments_;
};

}  // namespace

std::map<const Variable*, Expr> namedLoads(const Block& body) {
  LoadNames names(body);
  names.find(body);
  return std::move(names.formulas);
}

std::vector<Access> accessesOf(Statements statements) {
  std::vector<Access> found;
  collect(statements, {}, found);
  return found;
}

std::vector<Stmt*> nestOf(Block& body) {
  std::vector<Stmt*> nest;
  for (Block* block = &body; block->size() == 1 && block->front().independent; block = &block->front().body)
    nest.push_back(&block->front());
  return nest;
}

bool hasInvariantBounds(const Stmt& loop) {
  return isInvariant(loop.from) && isInvariant(loop.to) && isInvariant(loop.step);
}

bool hasInvariantShape(const std::vector<Stmt*>& nest) {
  return std::ranges::all_of(nest, [](const Stmt* loop) { return hasInvariantBounds(*loop); });
}

std::vector<Stmt*>::const_iterator mostContiguous(const std::vector<Stmt*>& nest) {
  const std::vector<Access> accesses = accessesOf(nest.back()->body);
  const auto score = [&](const Stmt* loop) {
    return std::ranges::count_if(
        accesses, [&](const Access& access) { return isContiguous(access.ref, loop->variable); });
  };
  return std::prev(std::ranges::max_element(nest.rbegin(), nest.rend(), {}, score).base());
}

bool isContiguous(const Expr& reference, const Variable* index, const Variables& opaque) {
  const auto& subscripts = reference->operands;
  if (subscripts.empty() || (!reference->fields.empty() && reference->fields.back()->extents.empty()))
    return false;
  const auto strideOf = [&](const Expr& subscript) { return Polynomial(subscript).stride(index, opaque); };
  return strideOf(subscripts.back()) == 1 &&
         std::all_of(subscripts.begin(), subscripts.end() - 1,
                     [&](const Expr& outer) { return strideOf(outer) == 0; });
}

}  // namespace xmp::ir
