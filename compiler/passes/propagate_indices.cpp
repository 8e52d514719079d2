#include <algorithm>

#include "ir/build.h"
#include "passes/passes.h"
#include "passes/propagate_indices.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

constexpr int kMostFormulaNodes = 40;

/// Keeps a chain of formulas, as in a hash function, from doubling at each link.
bool isSmall(const Expr& expr, int mostNodes) {
  int nodes = 0;
  forEachNode(expr, [&](const Expr&) { ++nodes; });
  return nodes <= mostNodes;
}

long mentionCount(const Block& block, const Variable* variable) {
  return std::ranges::count_if(block,
                               [&](const Stmt& statement) { return mentions(only(statement), variable); });
}

/// The assignment to an integer local that is all of a block, or null.
const Stmt* onlyAssignmentIn(const Block& block) {
  const Variable* variable =
      block.size() == 1 && block[0].kind == Assign ? block[0].target->variable : nullptr;
  return variable != nullptr && variable->role == Role::Local && variable->type.isInteger() &&
                 variable->dimensions.empty()
             ? block.data()
             : nullptr;
}

/// Makes one formula of `k = i + 1; if (k == n) k = 0;`, or of an If whose branches both assign one.
void foldChoices(Block& block) {
  for (auto choice = block.begin(); choice != block.end(); ++choice) {
    const Stmt* yes = choice->kind == If ? onlyAssignmentIn(choice->body) : nullptr;
    if (yes == nullptr) continue;
    const Expr target = yes->target;
    const auto earlier =
        std::find_if(std::make_reverse_iterator(choice), block.rend(),
                     [&](const Stmt& each) { return mentions(only(each), target->variable); });
    const bool isSet = earlier != block.rend() && earlier->kind == Assign && same(earlier->target, target);
    const Stmt* no = onlyAssignmentIn(choice->otherwise);
    if (!choice->otherwise.empty() && (no == nullptr || !same(no->target, target))) continue;
    Expr value = select(choice->value, yes->value, no != nullptr ? no->value : target);
    if (isSet) value = rewrite(value, substituting({{target->variable, earlier->value}}));
    if (!isStable(value) || !isSmall(value, kMostFormulaNodes)) continue;
    if (isSet && escapes(Statements(earlier.base(), choice))) continue;
    if (isSet) {
      earlier->value = value;
      choice = std::prev(block.erase(choice));
    } else {
      *choice = assign(target, value);
    }
  }
}

class Propagation {
 public:
  Propagation(const Block& body, int mostNodes) : mostNodes_(mostNodes) {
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
           isStable(assignment.value) && isSmall(assignment.value, mostNodes_);
  }

  int mostNodes_;
  std::map<const Variable*, int> assignments_;
  std::map<const Variable*, Expr> formulas_;
};

}  // namespace

void propagateFormulas(Block& body, int mostNodes) { Propagation(body, mostNodes).run(body, {}); }

void propagateChoices(Block& body) {
  forEachBlock(body, foldChoices);
  propagateFormulas(body, kMostFormulaNodes);
}

void propagateIndices(Kernel& kernel) {
  propagateFormulas(kernel.body, kMostFormulaNodes);
  // A launch can test a formula, which spares the kernel a test of each use.
  if (std::ranges::any_of(kernel.variables, &Variable::isDistributed)) propagateChoices(kernel.body);
}

}  // namespace xmp::ir
