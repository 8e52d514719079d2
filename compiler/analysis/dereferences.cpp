#include "analysis/dereferences.h"

#include <clang/Basic/Builtins.h>

#include "analysis/changes.h"

namespace xmp {
namespace {

constexpr int kDeepestCallee = 3;

bool isUsedAtOnce(const clang::ASTContext& context, const clang::VarDecl* pointer,
                  llvm::ArrayRef<const clang::Stmt*> code, int depth);

/// The pointers that one expression is certain to dereference itself.
std::vector<const clang::Expr*> pointersUsedBy(const clang::ASTContext& context, const clang::Stmt* code,
                                               int depth) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(code);
      unary != nullptr && unary->getOpcode() == clang::UO_Deref)
    return {unary->getSubExpr()};
  if (const auto* member = dyn_cast<clang::MemberExpr>(code); member != nullptr && member->isArrow())
    return {member->getBase()};
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(code);
      element != nullptr && constantOf(context, element->getIdx()) == 0)
    return {element->getBase()};
  const auto* call = dyn_cast<clang::CallExpr>(code);
  if (call == nullptr || calleeOf(call) == nullptr) return {};
  const std::vector<const clang::Expr*> arguments = Arguments(call).values;
  if (llvm::is_contained({clang::Builtin::BImemcpy, clang::Builtin::BImemmove, clang::Builtin::BImemset},
                         calleeOf(call)->getMemoryFunctionKind()))
    return arguments.size() == 3 && constantOf(context, arguments[2]) > 0 ? arguments
                                                                          : std::vector<const clang::Expr*>();
  const clang::FunctionDecl* callee = depth < kDeepestCallee ? visibleTarget(context, call) : nullptr;
  std::vector<const clang::Expr*> used;
  if (callee == nullptr || !callee->hasBody(callee)) return used;
  for (const auto& [parameter, argument] : llvm::zip(callee->parameters(), arguments))
    if (isUsedAtOnce(context, parameter, {callee->getBody()}, depth + 1)) used.push_back(argument);
  return used;
}

/// Whether statements dereference a pointer before they can change it, or take a turn that avoids that.
bool isUsedAtOnce(const clang::ASTContext& context, const clang::VarDecl* pointer,
                  llvm::ArrayRef<const clang::Stmt*> code, int depth) {
  if (!pointer->getType()->isPointerType()) return false;
  std::optional<bool> verdict;
  const std::function<void(const clang::Stmt*)> visit = [&](const clang::Stmt* each) {
    if (each == nullptr || verdict || isa<clang::UnaryExprOrTypeTraitExpr>(each)) return;
    const auto* unary = dyn_cast<clang::UnaryOperator>(each);
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    const auto* choice = dyn_cast<clang::IfStmt>(each);
    if (unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) {
      if (mentions(each, pointer)) verdict = false;
    } else if (llvm::any_of(pointersUsedBy(context, each, depth), [&](const clang::Expr* used) {
                 return variableOf(used->IgnoreParenCasts()) == pointer;
               })) {
      verdict = true;
    } else if (variableOf(assignedBy(each)) == pointer) {
      verdict = false;
    } else if (isa<clang::AbstractConditionalOperator>(each) ||
               (binary != nullptr && binary->isLogicalOp())) {
      visit(partsOf(each).front());
      if (!verdict && mentions(each, pointer)) verdict = false;
    } else if (isa<clang::Expr, clang::CompoundStmt, clang::DeclStmt, clang::ReturnStmt, clang::NullStmt>(
                   each)) {
      llvm::for_each(partsOf(each), visit);
      if (!verdict && isa<clang::ReturnStmt>(each)) verdict = false;
    } else {
      if (choice != nullptr && !choice->hasInitStorage()) visit(choice->getCond());
      verdict = verdict.value_or(false);
    }
  };
  llvm::for_each(code, visit);
  return verdict.value_or(false);
}

}  // namespace

std::set<const clang::Expr*> dereferencedAddresses(const clang::ASTContext& context,
                                                   const clang::Stmt* code) {
  std::set<const clang::Expr*> found;
  const auto isAddress = [](const clang::Stmt* each) {
    const auto* unary = dyn_cast_or_null<clang::UnaryOperator>(each);
    return unary != nullptr && unary->getOpcode() == clang::UO_AddrOf;
  };
  const auto givesAddress = [&](const clang::Stmt* each) {
    const auto* expr = dyn_cast_or_null<clang::Expr>(each);
    return expr != nullptr && isAddress(expr->IgnoreParenCasts());
  };
  const auto noteHolder = [&](const clang::VarDecl* pointer, const clang::Expr* value,
                              llvm::ArrayRef<const clang::Stmt*> rest) {
    if (pointer != nullptr && givesAddress(value) && isUsedAtOnce(context, pointer, rest, 0))
      found.insert(value->IgnoreParenCasts());
  };
  forEach<clang::Stmt>(code, [&](const clang::Stmt* each) {
    if (llvm::any_of(partsOf(each), givesAddress))
      for (const clang::Expr* used : pointersUsedBy(context, each, 0)) found.insert(used->IgnoreParenCasts());
    if (!isa<clang::CompoundStmt>(each)) return;
    const auto statements = partsOf(each);
    for (const auto& [position, statement] : llvm::enumerate(statements)) {
      const auto rest = llvm::ArrayRef(statements).drop_front(position + 1);
      if (const auto* assignment = dyn_cast<clang::BinaryOperator>(statement);
          assignment != nullptr && assignment->getOpcode() == clang::BO_Assign)
        noteHolder(variableOf(assignment->getLHS()), assignment->getRHS(), rest);
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement))
        for (const clang::Decl* declared : declarations->decls())
          if (const auto* variable = dyn_cast<clang::VarDecl>(declared))
            noteHolder(variable, variable->getInit(), rest);
    }
  });
  return found;
}

}  // namespace xmp
