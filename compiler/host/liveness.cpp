#include "host/liveness.h"

#include <clang/Analysis/CFG.h>

namespace xmp {
namespace {

/// What a plain assignment changes, or null.
const clang::Expr* overwrittenBy(const clang::Stmt* statement) {
  const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
  return assignment != nullptr && assignment->getOpcode() == clang::BO_Assign
             ? assignment->getLHS()->IgnoreParens()
             : nullptr;
}

bool kills(const clang::Stmt* statement, const clang::VarDecl* variable) {
  const auto* declaration = dyn_cast<clang::DeclStmt>(statement);
  return variableOf(overwrittenBy(statement)) == variable ||
         (declaration != nullptr && variable->hasLocalStorage() &&
          llvm::is_contained(declaration->decls(), variable));
}

}  // namespace

Liveness::Liveness(const Unit& unit) : unit_(unit) {
  for (const clang::FunctionDecl* function : unit.functions)
    forEach<clang::BinaryOperator>(function->getBody(), [&](const clang::BinaryOperator* each) {
      const clang::Expr* target = overwrittenBy(each);
      if (target != nullptr && variableOf(Subscripted(target).base) != nullptr &&
          !Subscripted(target).base->getType()->isPointerType())
        notReads_.insert(Subscripted(target).base);
      notReads_.insert(target);
    });
}

Liveness::~Liveness() = default;

void Liveness::ignore(const clang::Stmt* statement, const clang::VarDecl* variable) {
  forEach<clang::DeclRefExpr>(statement, [&](const clang::DeclRefExpr* name) {
    if (variableOf(name) == variable) notReads_.insert(name);
  });
}

const clang::Expr* Liveness::readAfter(const clang::FunctionDecl* function, const clang::ForStmt* loop,
                                       const clang::VarDecl* variable) {
  const clang::Expr* read = search(function, loop, variable);
  for (const clang::FunctionDecl* other : unit_.functions)
    if (read == nullptr && other != function && variable->isFileVarDecl() &&
        mentions(other->getBody(), variable))
      read = search(other, nullptr, variable);
  return read;
}

/// From the end of `loop`, or, if that is null, from the function's entry.
const clang::Expr* Liveness::search(const clang::FunctionDecl* function, const clang::ForStmt* loop,
                                    const clang::VarDecl* variable) {
  auto& graph = graphs_[function];
  if (!graph)
    graph = clang::CFG::buildCFG(function, function->getBody(), &unit_.context,
                                 clang::CFG::BuildOptions().setAllAlwaysAdd());
  std::vector<const clang::CFGBlock*> pending;
  if (loop == nullptr) pending.push_back(&graph->getEntry());
  for (const clang::CFGBlock* block : *graph)
    if (loop != nullptr && block->getTerminatorStmt() == loop) pending.push_back(*block->succ_rbegin());

  for (std::set<const clang::CFGBlock*> seen{nullptr}; !pending.empty();) {
    const clang::CFGBlock* block = pending.back();
    pending.pop_back();
    if (!seen.insert(block).second) continue;
    bool isKilled = false;
    for (const clang::CFGElement& element : *block) {
      const auto each = element.getAs<clang::CFGStmt>();
      if (!each || isKilled) continue;
      const auto* name = dyn_cast<clang::DeclRefExpr>(each->getStmt());
      if (variableOf(name) == variable && !notReads_.contains(name)) return name;
      isKilled = kills(each->getStmt(), variable);
    }
    if (!isKilled) pending.insert(pending.end(), block->succ_begin(), block->succ_end());
  }
  return nullptr;
}

}  // namespace xmp
