#include "analysis/liveness.h"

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

Liveness::Liveness(const Program& program) : program_(program) {
  for (const clang::FunctionDecl* function : program.functions)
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
  if (read != nullptr || !variable->isFileVarDecl()) return read;
  auto [readers, isNew] = readersOnEntry_.try_emplace(variable);
  for (const clang::FunctionDecl* other : isNew ? llvm::ArrayRef(program_.functions) : std::nullopt)
    if (const clang::Expr* first =
            mentions(other->getBody(), variable) ? search(other, nullptr, variable) : nullptr)
      readers->second.emplace_back(other, first);
  for (const auto& [other, first] : readers->second)
    if (other != function) return first;
  return nullptr;
}

/// From the end of `loop`, or, if that is null, from the function's entry.
const clang::Expr* Liveness::search(const clang::FunctionDecl* function, const clang::ForStmt* loop,
                                    const clang::VarDecl* variable) {
  auto& graph = graphs_[function];
  if (!graph) {
    graph = clang::CFG::buildCFG(function, function->getBody(), &program_.context,
                                 clang::CFG::BuildOptions().setAllAlwaysAdd());
    for (const clang::CFGBlock* block : *graph)
      if (llvm::isa_and_nonnull<clang::ForStmt>(block->getTerminatorStmt()))
        exits_[block->getTerminatorStmt()] = *block->succ_rbegin();
  }
  std::vector<const clang::CFGBlock*> pending{loop == nullptr ? &graph->getEntry() : exits_.lookup(loop)};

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
