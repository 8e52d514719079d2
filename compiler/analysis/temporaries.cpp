#include "analysis/temporaries.h"
#include <llvm/ADT/SetOperations.h>
#include <llvm/Support/SaveAndRestore.h>
#include "analysis/changes.h"
#include "sema/nest.h"

namespace xmp {

void Temporaries::enter(const clang::Stmt* code, bool mayEdit) {
  if (!entered_.insert(code).second) return;
  // Directives need their statements in the forms that they have.
  const llvm::SaveAndRestore editable(mayEdit_, mayEdit && !contains(code, [&](const clang::Stmt* each) {
                                                  return isMarker(each) || program_.followsOpenMp(each);
                                                }));
  visit(code);
}

void Temporaries::visit(const clang::Stmt* code) {
  if (code == nullptr || isa<clang::UnaryExprOrTypeTraitExpr>(code)) return;
  if (const auto* choice = dyn_cast<clang::IfStmt>(code)) {
    visit(choice->getInit());
    visit(choice->getConditionVariableDeclStmt());
    visit(choice->getCond());
    auto other = written_;
    visit(choice->getThen());
    std::swap(other, written_);
    visit(choice->getElse());
    return llvm::set_intersect(written_, other);
  }
  if (const auto* loop = dyn_cast<clang::ForStmt>(code);
      loop != nullptr && counterOf(loop) != nullptr &&
      !contains(loop->getInit(), [&](const clang::Stmt* each) {
        return variableOf(each) != nullptr && variableOf(each) != counterOf(loop);
      }))
    counters_.insert(counterOf(loop));
  if (assignedBy(code) != nullptr) return visitAssignment(code);
  if (isa<clang::DeclRefExpr>(code) && !written_.contains(variableOf(code)))
    exposed_.insert(variableOf(code));
  for (const clang::Stmt* part : partsOf(code)) visit(part);
  const auto* call = dyn_cast<clang::CallExpr>(code);
  if (const clang::FunctionDecl* callee = call != nullptr ? visibleTarget(program_.context, call) : nullptr)
    enter(callee->getBody(), !callee->isConstexpr() && !callee->isTemplateInstantiation() &&
                                 !isInSystemHeader(program_.context, callee->getBody()->getBeginLoc()));
}

void Temporaries::visitAssignment(const clang::Stmt* code) {
  const auto* assignment = dyn_cast<clang::BinaryOperator>(code);
  const bool isPlain = assignment != nullptr && !assignment->isCompoundAssignmentOp();
  const clang::Expr* target = assignedBy(code)->IgnoreParens();
  if (assignment != nullptr) visit(assignment->getRHS());
  bool isScattered = false;
  const clang::Expr* root = target;
  for (; takenFrom(root) != nullptr && !takenFrom(root)->getType()->isPointerType(); root = takenFrom(root))
    if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(root)) {
      visit(element->getIdx());
      isScattered |= !constantOf(program_.context, element->getIdx()) &&
                     contains(element->getIdx(), [&](const clang::Stmt* each) {
                       return isa<clang::CallExpr>(each) ||
                              (variableOf(each) != nullptr && !counters_.contains(variableOf(each)));
                     });
    }
  const clang::VarDecl* variable = variableOf(root);
  if (variable == nullptr || !isPlain) visit(root);
  if (variable == nullptr) return;
  written_.insert(variable);
  Writes& known = writes[variable];
  ++known.count;
  known.isScattered |= isScattered;
  const auto isDistributed = [&](const clang::Stmt* each) {
    return mapping_.find(dyn_cast<clang::Expr>(each)) != nullptr;
  };
  if (mayEdit_ && isPlain && isPlainText(code) && isPlainText(target) && !target->refersToBitField() &&
      !target->HasSideEffects(program_.context) && !contains(target, isDistributed))
    known.editable.push_back(assignment);
}

}  // namespace xmp
