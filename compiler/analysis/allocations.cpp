#include "analysis/allocations.h"

#include "analysis/changes.h"

namespace xmp {
namespace {

bool allocatesDirectly(const clang::Stmt* code) {
  constexpr std::array<llvm::StringLiteral, 10> kAllocators{"malloc", "calloc", "realloc", "aligned_alloc",
                                                            "strdup", "mmap",   "fopen",   "fdopen",
                                                            "popen",  "tmpfile"};
  return isa<clang::CXXNewExpr>(code) || llvm::is_contained(kAllocators, identifierOf(calleeOf(code)));
}

}  // namespace

bool isAllocation(const clang::ASTContext& context, const clang::Expr* value) {
  value = unwrapped(value)->IgnoreParenCasts();
  const clang::FunctionDecl* callee = isa<clang::CallExpr>(value) ? visibleTarget(context, value) : nullptr;
  return allocatesDirectly(value) || (callee != nullptr && contains(callee->getBody(), allocatesDirectly));
}

std::set<const clang::Expr*> housekeepingIn(clang::ASTContext& context, const clang::Stmt* code) {
  std::set<const clang::Expr*> mentions;
  const auto add = [&](const clang::Expr* expr) {
    if (expr->IgnoreParenCasts()->getType()->isPointerType()) mentions.insert(expr->IgnoreParenCasts());
  };
  forEach<clang::Stmt>(code, [&](const clang::Stmt* each) {
    const llvm::StringRef name = identifierOf(calleeOf(each));
    if (const auto* call = dyn_cast<clang::CallExpr>(each);
        (name == "free" || name == "fclose" || name == "pclose" || name == "munmap") &&
        call->getNumArgs() > 0)
      add(call->getArg(0));
    if (const auto* release = dyn_cast<clang::CXXDeleteExpr>(each)) add(release->getArgument());
    if (const auto* choice = dyn_cast<clang::IfStmt>(each); choice != nullptr && choice->getCond() != nullptr)
      add(choice->getCond());
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(each);
        unary != nullptr && unary->getOpcode() == clang::UO_LNot)
      add(unary->getSubExpr());
    if (const auto* test = dyn_cast<clang::BinaryOperator>(each);
        test != nullptr && test->isEqualityOp() &&
        test->getRHS()->IgnoreParenCasts()->isNullPointerConstant(
            context, clang::Expr::NPC_ValueDependentIsNotNull) != clang::Expr::NPCK_NotNull)
      add(test->getLHS());
  });
  return mentions;
}

}  // namespace xmp
