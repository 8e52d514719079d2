#include "schedule/stored_bounds.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

class Finder {
 public:
  explicit Finder(const Block& body) : changed_(changedBy(body)) {
    forEachStmt(body, [&](const Stmt& statement) {
      if (statement.kind == Assign) ++assignments_[targetOf(statement)->variable];
    });
  }

  void run(Block& block) {
    Variables declared;
    for (Stmt& statement : block) {
      for (Expr* expr : statement.expressions()) *expr = rewrite(*expr, substituting(loads_));
      if (statement.kind == Declare) declared.insert(statement.variable);
      if (statement.kind == Assign && declared.contains(statement.target->variable) && namesLoad(statement))
        loads_[statement.target->variable] = statement.value;
      if (statement.kind == For)
        for (const Expr& bound : {statement.from, statement.to})
          forEachNode(bound, [&](const Expr& node) {
            if (isLoad(*node)) arrays.insert(node->variable);
          });
      run(statement.body);
      run(statement.otherwise);
    }
  }

  Variables arrays;

 private:
  bool isLoad(const Node& node) const {
    return node.kind == Kind::Ref && node.variable->role == Role::Memory && node.type.isInteger() &&
           !changed_.contains(node.variable);
  }

  bool namesLoad(const Stmt& assignment) {
    constexpr int kMostNodes = 40;
    const Variable* variable = assignment.target->variable;
    int nodes = 0;
    const bool isFixed = !anyNode(assignment.value, [&](const Node& node) {
      return ++nodes > kMostNodes ||
             (node.kind == Kind::Ref && !isLoad(node) && node.variable->role != Role::Index &&
              node.variable->role != Role::Value);
    });
    return variable->type.isInteger() && variable->dimensions.empty() && assignments_[variable] == 1 &&
           isFixed;
  }

  Variables changed_;
  std::map<const Variable*, int> assignments_;
  std::map<const Variable*, Expr> loads_;
};

}  // namespace

StoredBounds findStoredBounds(const Block& body) {
  StoredBounds found{body, {}};
  Finder finder(body);
  finder.run(found.body);
  found.arrays = std::move(finder.arrays);
  if (found.arrays.empty()) found.body = body;
  return found;
}

}  // namespace xmp::ir
