#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "ir/ir.h"

/// Traversals of IR, and the questions that many passes ask.
namespace xmp::ir {

using Statements = std::span<const Stmt>;
using Variables = std::set<const Variable*>;
using Rewriter = std::function<Expr(const Expr&)>;

inline Statements only(const Stmt& statement) { return {&statement, 1}; }

/// Parents come before their children.
void forEachStmt(Statements statements, const std::function<void(const Stmt&)>& visit);
void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit);
void forEachNode(Statements statements, const std::function<void(const Expr&)>& visit);
/// Children come before their parents.
void forEachBlock(Block& block, const std::function<void(Block&)>& visit);
bool anyNode(const Expr& expr, const std::function<bool(const Node&)>& holds);

/// Replaces each node, children first, by what `rewriter` returns for it.
Expr rewrite(const Expr& expr, const Rewriter& rewriter);
void rewrite(Block& block, const Rewriter& rewriter);
/// Replaces the Refs to scalar variables.
Rewriter substituting(std::map<const Variable*, Expr> values);
/// Makes Refs name other variables.
Rewriter renaming(std::map<const Variable*, Variable*> variables);

/// The Ref that an Assign writes to.
const Expr& targetOf(const Stmt& assignment);
/// The Refs that one statement reads itself, apart from its children.
std::vector<Expr> readsOf(const Stmt& statement);
/// Whether statements read a variable, or read, write or declare it.
bool reads(Statements statements, const Variable* variable);
bool mentions(Statements statements, const Variable* variable);
/// What statements assign, and what they declare. Both include the indices of their Fors.
Variables changedBy(Statements statements);
Variables declaredBy(Statements statements);
/// Whether an Exit leaves the statements.
bool escapes(Statements statements);
bool hasLoop(Statements statements);
bool hasBarrier(Statements statements);
/// Counts the nodes of their expressions. The next compiler's time grows with that.
long sizeOf(Statements statements);

bool dependsOn(const Expr& expr, const Variables& variables);
/// Made of constants and Values alone, or of those and the indices of Fors.
bool isInvariant(const Expr& expr);
bool isStable(const Expr& expr);
/// Whether both are the same computation.
bool same(const Expr& left, const Expr& right);

}  // namespace xmp::ir
