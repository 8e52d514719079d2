#include "rewrite/acquires/heap_pointers.h"

#include "analysis/changes.h"
#include "analysis/library_calls.h"

namespace xmp {

HeapPointers::HeapPointers(const Program& program, Source& source) : program_(program), source_(source) {
  const auto visit = [&](const clang::Stmt* each) {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(each);
    const auto* unary = dyn_cast<clang::UnaryOperator>(each);
    if (assignment != nullptr && assignment->getOpcode() == clang::BO_Assign) {
      note(variableOf(assignment->getLHS()), assignment->getRHS());
    } else if (unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) {
      barred_.insert(variableOf(unary->getSubExpr()));
    } else {
      barred_.insert(variableOf(assignedBy(each)));
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(each))
      for (const clang::Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) note(variable, variable->getInit());
    if (isa<clang::AsmStmt>(each) ||
        (isMarker(each) && program.writesOperands(llvm::cast<clang::CallExpr>(each))))
      for (const clang::Stmt* operand : partsOf(each))
        if (const auto* expr = dyn_cast_or_null<clang::Expr>(operand))
          barred_.insert(variableOf(operandOf(expr)));
    for (const clang::Expr* bound : boundBy(each)) barred_.insert(variableOf(bound));
  };
  for (const clang::FunctionDecl* function : program.functions)
    forEach<clang::Stmt>(function->getBody(), visit);
  for (const clang::VarDecl* variable : program.globals)
    note(variable->getCanonicalDecl(), variable->getInit());
  for (const clang::Expr* initialiser : program.initialisers) {
    forEach<clang::Stmt>(initialiser, visit);
    if (initialiser->isGLValue()) barred_.insert(variableOf(initialiser));
  }
  const auto isUnsure = [&](const auto& entry) {
    return barred_.contains(entry.first) || llvm::any_of(entry.second, [&](const clang::Expr* source) {
             return variableOf(source) != nullptr && !has(variableOf(source));
           });
  };
  while (std::erase_if(sources_, isUnsure) > 0) {
  }
}

void HeapPointers::note(const clang::VarDecl* variable, const clang::Expr* value) {
  if (variable == nullptr || !variable->getType()->isPointerType() || variable->isInitCapture() ||
      isa<clang::ParmVarDecl>(variable) || variable->hasExternalFormalLinkage())
    return;
  std::vector<const clang::Expr*>& sources = sources_[variable];
  if (value == nullptr ||
      value->isNullPointerConstant(program_.context, clang::Expr::NPC_NeverValueDependent) !=
          clang::Expr::NPCK_NotNull)
    return;
  value = value->IgnoreParenCasts();
  const auto* call = dyn_cast<clang::CallExpr>(value);
  const std::string name =
      call != nullptr && libraryCallOf(program_.context, call) ? identifierOf(calleeOf(call)).str() : "";
  const bool allocates = (name == "malloc" || name == "calloc" || name == "realloc" ||
                          name == "aligned_alloc" || name == "xmp_malloc") &&
                         !program_.mayBeDuplicated(at(call)) &&
                         (!program_.isCxx || variable->hasLocalStorage()) && isPlainText(call);
  if (!allocates && variableOf(value) == nullptr) barred_.insert(variable);
  sources.push_back(value);
}

void HeapPointers::track(const clang::VarDecl* variable) {
  if (!tracked_.insert(variable).second) return;
  for (const clang::Expr* source : sources_.at(variable)) {
    if (variableOf(source) != nullptr) {
      track(variableOf(source));
    } else {
      source_.around(source->getSourceRange(), "__extension__({ void *const xmp__block = ",
                     "; xmp_rt_note_block((long)xmp__block); xmp__block; })");
    }
  }
}

}  // namespace xmp
