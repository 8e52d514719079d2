#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>

#include "sema/nest.h"

/// Loops whose subscripts of distributed dimensions come from index arrays. respell.h tells what becomes of
/// them.
namespace xmp::indirect {

/// The code of one distributed loop, with that of the functions that it calls.
class Body {
 public:
  /// What sets a variable, or a part of one.
  struct Definition {
    const clang::Stmt* statement = nullptr;  ///< A DeclStmt, or an assignment.
    const clang::Expr* target = nullptr;     ///< Null in a declaration.
    const clang::Expr* value = nullptr;      ///< Null if there is none.
  };

  Body(const Program& whole, const Mapping& arrays, const Placed& directive);

  /// Null for the outermost loop, and for a function's body.
  const clang::Stmt* parentOf(const clang::Stmt* statement) const { return parents_.lookup(statement); }
  /// The same, past parentheses and the casts that change nothing.
  const clang::Stmt* userOf(const clang::Stmt* expr) const;
  /// The statements around one, innermost first, each with its child that leads there.
  std::vector<std::pair<const clang::Stmt*, const clang::Stmt*>> around(const clang::Stmt* statement) const;
  bool encloses(const clang::Stmt* outer, const clang::Stmt* inner) const;
  /// In the order of evaluation, in which an expression follows its operands.
  bool precedes(const clang::Stmt* one, const clang::Stmt* other) const {
    return order_.lookup(one) < order_.lookup(other);
  }
  /// Whether nothing uses an expression's value.
  bool isDiscarded(const clang::Stmt* statement) const;
  /// The `atomic` directive that a statement has, or null.
  const Placed* atomicOn(const clang::Stmt* statement) const;
  bool usesOpenMp() const;
  bool isNestLoop(const clang::Stmt* statement) const {
    return llvm::is_contained(llvm::map_range(nest, std::mem_fn(&NestLoop::statement)), statement);
  }

  /// In the loop itself. Null for a variable from outside.
  const clang::DeclStmt* declarationOf(const clang::VarDecl* variable) const {
    return declarations_.lookup(variable);
  }
  /// Those in the loop itself, of its own variables, and of the scalars and small arrays from outside.
  std::vector<Definition> definitionsOf(const clang::VarDecl* variable) const {
    return definitions_.lookup(variable);
  }
  bool changes(const clang::VarDecl* variable) const { return definitions_.contains(variable); }
  /// In the callees too.
  std::vector<const clang::Expr*> mentionsOf(const clang::ValueDecl* named) const {
    return mentions_.lookup(named);
  }
  /// The variable that holds an lvalue, if no pointer or reference leads there.
  static const clang::VarDecl* holderOf(const clang::Expr* lvalue);

  const Program& program;
  const Mapping& mapping;
  const Placed& placed;
  clang::ASTContext& context;
  const std::vector<NestLoop> nest;
  const clang::ForStmt* outermost = nullptr;
  /// The directive whose `on` divides the iterations: the loop's own, or the task that stands for a general
  /// one.
  const Placed* dividing = &placed;
  std::vector<const clang::Stmt*> jumps;  ///< In the loop itself.
  /// What it and its callees assign, apart from their own variables and those that have definitions.
  std::vector<const clang::Expr*> stores;
  bool callsUnseen = false;  ///< It calls something that may write to any memory.
  bool mayWait =
      false;  ///< It or a callee has a directive or a library call that could wait for another node.

 private:
  void visit(const clang::Stmt* statement, const clang::Stmt* parent, bool isInCallee);
  void visitCall(const clang::Expr* call);
  void noteAssignment(const clang::Expr* assignment, bool isInCallee);

  llvm::DenseMap<const clang::Stmt*, const clang::Stmt*> parents_;
  llvm::DenseMap<const clang::Stmt*, size_t> order_;
  llvm::DenseMap<const clang::VarDecl*, const clang::DeclStmt*> declarations_;
  llvm::DenseMap<const clang::VarDecl*, std::vector<Definition>> definitions_;
  llvm::DenseMap<const clang::ValueDecl*, std::vector<const clang::Expr*>> mentions_;
  llvm::SetVector<const clang::FunctionDecl*> callees_;
};

/// Whether a statement is a loop, other than `do ... while (0)`.
inline bool repeats(const clang::ASTContext& context, const clang::Stmt* statement) {
  const auto* loop = dyn_cast<clang::DoStmt>(statement);
  return loop != nullptr ? constantOf(context, loop->getCond()) != 0 : isLoop(statement);
}
/// What decides whether, or how often, the rest of a statement or a lazy operator runs. Null if nothing does.
const clang::Expr* conditionOf(const clang::Stmt* statement);
/// The vector, span or smart pointer whose elements a call leads to, or whose size it tells. Null for any
/// other call.
const clang::Expr* ownerUsedBy(const clang::Stmt* call);
/// The definition of what a call or a construction runs, if it is sure to be that one.
const clang::FunctionDecl* definitionRunBy(const clang::Expr* call);

}  // namespace xmp::indirect
