// Which subscripts of host code may wrap around a periodic dimension. Taking one to do so only costs a test.
#include "host/mapping.h"

namespace xmp {

bool Mapping::mayHaveWrapped(const clang::Expr* expr) const {
  return contains(expr, [&](const clang::Stmt* each) {
    const auto* binary = dyn_cast<clang::BinaryOperator>(each);
    if (binary != nullptr &&
        (binary->getOpcode() == clang::BO_Rem || binary->getOpcode() == clang::BO_RemAssign))
      return true;
    const bool isIrregular =
        isa<clang::ConditionalOperator, clang::CallExpr, clang::ArraySubscriptExpr>(each) ||
        (binary != nullptr && (binary->isComparisonOp() || binary->getOpcode() == clang::BO_And));
    return (hasPeriodicShadows_ && isIrregular) ||
           (isa<clang::DeclRefExpr>(each) && wrapped_.contains(variableOf(each)));
  });
}

bool Mapping::mayWrap(const DistributedArray::Axis& axis, const clang::Expr* subscript) const {
  return axis.hasPartialShadow() && mayHaveWrapped(subscript);
}

void Mapping::findWrappedVariables() {
  for (const Placed& placed : unit_.directives)
    hasPeriodicShadows_ |=
        !placed.directive.isLoop() && llvm::any_of(placed.directive.widths, std::mem_fn(&Widths::isModified));
  if (!unit_.has(Directive::Kind::Shadow)) return;
  std::set<const clang::Stmt*> headers;  // A loop's index follows the loop's bounds.
  const auto note = [&](const clang::VarDecl* variable, bool wraps) {
    if (wraps && variable != nullptr && variable->getType().getNonReferenceType()->isIntegerType())
      wrapped_.insert(variable);
  };
  const auto visit = [&](const clang::Stmt* each) {
    if (const auto* loop = dyn_cast<clang::ForStmt>(each)) headers.insert({loop->getInit(), loop->getInc()});
    if (headers.contains(each)) return;
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* declared : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declared))
          note(variable, mayHaveWrapped(variable->getInit()));
    if (const auto* assignment = dyn_cast<clang::BinaryOperator>(each);
        assignment != nullptr && assignment->isAssignmentOp())
      note(variableOf(assignment->getLHS()), hasPeriodicShadows_ || mayHaveWrapped(assignment));
    if (const clang::FunctionDecl* callee =
            calleeOf(each) != nullptr ? calleeOf(each)->getDefinition() : nullptr)
      for (const auto& [parameter, argument] :
           llvm::zip(callee->parameters(), Arguments(llvm::cast<clang::Expr>(each)).values))
        note(parameter, mayHaveWrapped(argument));
  };
  for (size_t known = -1; known != wrapped_.size();) {
    known = wrapped_.size();
    for (const clang::FunctionDecl* function : unit_.functions)
      forEach<clang::Stmt>(function->getBody(), visit);
  }
}

}  // namespace xmp
