#include "rewrite/loops/adjacent_loops.h"

namespace xmp {
namespace {

bool readsOnlyVariables(const clang::Expr* expr) {
  return expr == nullptr || !contains(expr, [](const clang::Stmt* each) {
           const auto* unary = dyn_cast<clang::UnaryOperator>(each);
           const auto* binary = dyn_cast<clang::BinaryOperator>(each);
           const auto* name = dyn_cast<clang::DeclRefExpr>(each);
           const auto* member = dyn_cast<clang::MemberExpr>(each);
           if (unary != nullptr) return !unary->isArithmeticOp();
           if (binary != nullptr) return binary->isAssignmentOp();
           if (name != nullptr) return name->getDecl()->getType()->isReferenceType();
           if (member != nullptr) return !isa<clang::CXXThisExpr>(member->getBase()->IgnoreImplicit());
           return !isa<clang::IntegerLiteral, clang::FloatingLiteral, clang::CastExpr, clang::ParenExpr,
                       clang::ConstantExpr, clang::CXXThisExpr>(each);
         });
}

bool isPlain(const KernelLoop& loop) {
  const Directive& directive = loop.placed.directive;
  return loop.kernel.compiled.streams && !loop.placed.isConcurrent && !directive.byTasks &&
         !directive.reshaping && !directive.ratio && !directive.condition && !directive.cost &&
         !directive.chunk && !directive.profile && directive.firstPrivates.empty() &&
         directive.schedule == XMP_RT_UNSCHEDULED && llvm::all_of(loop.nest, [](const NestLoop& each) {
           return readsOnlyVariables(each.from) && readsOnlyVariables(each.bound) &&
                  readsOnlyVariables(each.step);
         });
}

}  // namespace

bool mayRunTogether(const Escapes& escapes, const KernelLoop& first, const KernelLoop& second) {
  const auto* block = dyn_cast_or_null<clang::CompoundStmt>(first.placed.block);
  if (block == nullptr || block != second.placed.block || !isPlain(first) || !isPlain(second) ||
      !first.placed.directive.reductions.empty())
    return false;
  const auto isOwnScalar = [&](const clang::VarDecl* variable) {
    return variable != nullptr && variable->hasLocalStorage() && variable->getType()->isRealType() &&
           !escapes.has(variable) && llvm::none_of(first.kernel.lowered.bindings, [&](const auto& each) {
             return each.first->role == ir::Role::Memory && each.second.variable == variable;
           });
  };
  const auto setsOwnScalar = [&](const clang::Stmt* statement) {
    if (const auto* assignment = dyn_cast<clang::BinaryOperator>(statement)) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(assignment->getLHS());
      return assignment->isAssignmentOp() && name != nullptr &&
             isOwnScalar(dyn_cast<clang::VarDecl>(name->getDecl())) &&
             readsOnlyVariables(assignment->getRHS());
    }
    const auto* declaration = dyn_cast<clang::DeclStmt>(statement);
    return declaration != nullptr && llvm::all_of(declaration->decls(), [&](const clang::Decl* each) {
             const auto* variable = dyn_cast<clang::VarDecl>(each);
             return isOwnScalar(variable) && readsOnlyVariables(variable->getInit());
           });
  };
  const auto* const from = llvm::find(block->body(), first.placed.statement);
  const auto* const to = llvm::find(block->body(), second.placed.statement);
  return from < to && to != block->body_end() && std::all_of(from + 1, to, setsOwnScalar) &&
         llvm::all_of(
             second.placed.directive.reductions,
             [&](const ReductionItem& each) {
               return each.locations.empty() && isOwnScalar(variableOf(second.placed[each.item.object]));
             });
}

}  // namespace xmp
