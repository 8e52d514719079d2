#include <algorithm>

#include "ir/build.h"
#include "ir/coverage.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

/// The child block that a declaration can enter, if `user` is the variable's only user.
Block* innerHome(Stmt& user, const Variable* variable) {
  if (std::ranges::count(readsOf(user), variable, &Node::variable) != 0) return nullptr;
  const bool inBody = mentions(user.body, variable);
  if (inBody == mentions(user.otherwise, variable)) return nullptr;
  if ((user.kind == For || user.kind == While) && exposedRead(user.body, variable)) return nullptr;
  return inBody ? &user.body : &user.otherwise;
}

void place(Block& block, Variable* variable) {
  const auto uses = [&](const Stmt& statement) { return mentions(only(statement), variable); };
  const auto first = std::ranges::find_if(block, uses);
  if (first == block.end()) return;
  Block* inner = std::none_of(first + 1, block.end(), uses) ? innerHome(*first, variable) : nullptr;
  if (inner != nullptr) {
    place(*inner, variable);
  } else {
    block.insert(first, declare(variable));
  }
}

}  // namespace

void sinkDeclarations(Kernel& kernel) {
  forEachBlock(kernel.body, [](Block& block) {
    std::vector<Variable*> declared;
    for (const Stmt& statement : block)
      if (statement.kind == Declare) declared.push_back(statement.variable);
    std::erase_if(block, [](const Stmt& statement) { return statement.kind == Declare; });
    for (Variable* variable : declared) place(block, variable);
  });
}

}  // namespace xmp::ir
