#include <algorithm>

#include "kernel/build.h"
#include "kernel/passes.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// Keeps a chain of formulas, as in a hash function, from doubling at each link.
bool isSmall(const Expr& expr) {
  constexpr int kMostNodes = 40;
  int nodes = 0;
  forEachNode(expr, [&](const Expr&) { ++nodes; });
  return nodes <= kMostNodes;
}

long mentionCount(const Block& block, const Variable* variable) {
  return std::ranges::count_if(block,
                               [&](const Stmt& statement) { return mentions(only(statement), variable); });
}

class Propagation {
 public:
  explicit Propagation(const Block& body) {
    forEachStmt(body, [&](const Stmt& statement) {
      if (statement.kind == Assign) ++assignments_[statement.target->variable];
    });
  }

  /// `outer` holds the variables declared around the block with nothing but Scopes between.
  void run(Block& block, Variables outer) {
    Variables declared;
    Block result;
    for (Stmt& statement : block) {
      for (Expr* expr : statement.expressions()) *expr = rewrite(*expr, substituting(formulas_));
      run(statement.body, statement.kind == Scope ? outer : Variables());
      run(statement.otherwise, {});
      if (statement.kind == Declare) outer.insert(*declared.insert(statement.variable).first);
      if (statement.kind == Assign && outer.contains(statement.target->variable) && isFormula(statement)) {
        formulas_[statement.target->variable] = statement.value;
      } else {
        result.push_back(std::move(statement));
      }
    }
    std::erase_if(declared, [&](const Variable* variable) { return mentionCount(result, variable) > 1; });
    std::erase_if(result, [&](const Stmt& statement) { return declared.contains(statement.variable); });
    block = std::move(result);
  }

 private:
  bool isFormula(const Stmt& assignment) {
    const Variable* variable = assignment.target->variable;
    return !variable->type.isReal() && variable->dimensions.empty() && assignments_[variable] == 1 &&
           isStable(assignment.value) && isSmall(assignment.value);
  }

  std::map<const Variable*, int> assignments_;
  std::map<const Variable*, Expr> formulas_;
};

}  // namespace

void propagateIndices(Kernel& kernel) { Propagation(kernel.body).run(kernel.body, {}); }

}  // namespace xmp::ir
