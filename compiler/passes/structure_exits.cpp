#include <algorithm>

#include "ir/build.h"
#include "passes/passes.h"

namespace xmp::ir {
namespace {

using enum Stmt::Kind;

bool alwaysExits(const Block& block) {
  if (block.empty()) return false;
  const Stmt& last = block.back();
  return last.kind == Exit || (last.kind == If && alwaysExits(last.body) && alwaysExits(last.otherwise));
}

bool exitsTo(Statements statements, int label) {
  bool found = false;
  forEachStmt(statements,
              [&](const Stmt& statement) { found |= statement.kind == Exit && statement.label == label; });
  return found;
}

/// `block` ends where the scope does.
void dropExits(Block& block, int label) {
  for (auto at = block.begin(); at != block.end(); ++at) {
    const bool isGuard =
        at->kind == If && exitsTo(only(*at), label) && (alwaysExits(at->body) || alwaysExits(at->otherwise));
    if (at->kind != Exit && !isGuard) continue;
    Block rest(std::make_move_iterator(at + 1), std::make_move_iterator(block.end()));
    block.erase(at + 1, block.end());
    if (isGuard) append(alwaysExits(at->body) ? at->otherwise : at->body, std::move(rest));
    break;
  }
  if (block.empty()) return;
  Stmt& last = block.back();
  if (last.kind == Exit && last.label == label) {
    block.pop_back();
  } else if (last.kind == If) {
    dropExits(last.body, label);
    dropExits(last.otherwise, label);
    if (last.body.empty()) last = ifThen(unary(Op::Not, last.value), std::move(last.otherwise));
  }
}

}  // namespace

void structureExits(Kernel& kernel) {
  forEachBlock(kernel.body, [](Block& block) {
    Block result;
    for (Stmt& statement : block) {
      if (statement.kind == Scope) dropExits(statement.body, statement.label);
      if (statement.kind == Scope && !exitsTo(statement.body, statement.label)) {
        append(result, std::move(statement.body));
      } else {
        result.push_back(std::move(statement));
      }
    }
    block = std::move(result);
  });
}

}  // namespace xmp::ir
