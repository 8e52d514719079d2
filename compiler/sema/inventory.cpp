#include "sema/inventory.h"

#include <clang/AST/RecursiveASTVisitor.h>

namespace xmp {
namespace {

class Stocktaker : public clang::RecursiveASTVisitor<Stocktaker> {
 public:
  Stocktaker(const clang::SourceManager& sources, Inventory& found) : sources_(sources), found_(found) {}

  static bool shouldVisitTemplateInstantiations() { return true; }

  bool TraverseDecl(clang::Decl* declaration) {
    const bool isSystems = declaration != nullptr && declaration->getLocation().isValid() &&
                           sources_.isInSystemHeader(declaration->getLocation());
    return isSystems || RecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitDecl(const clang::Decl* declaration) {
    if (const auto* named = dyn_cast<clang::UsingDecl>(declaration)) found_.usings.push_back(named);
    if (declaration->isTemplated() || !seen_.insert(declaration).second) return true;
    const auto* variable = dyn_cast<clang::VarDecl>(declaration);
    if (const auto* function = dyn_cast<clang::FunctionDecl>(declaration)) addFunction(function);
    if (const auto* field = dyn_cast<clang::FieldDecl>(declaration))
      addInitialiser(field->getInClassInitializer());
    if (variable != nullptr && !variable->isLocalVarDecl()) addInitialiser(variable->getInit());
    if (variable != nullptr && variable->isFileVarDecl()) found_.globals.push_back(variable);
    if (const auto* assertion = dyn_cast<clang::StaticAssertDecl>(declaration);
        assertion != nullptr && assertion->getParentFunctionOrMethod() == nullptr)
      found_.assertions.push_back(assertion);
    if (isa<clang::RecordDecl, clang::TypedefNameDecl>(declaration) ||
        (variable != nullptr && variable->getType()->isRecordType()))
      found_.structNames.push_back(llvm::cast<clang::NamedDecl>(declaration));
    return true;
  }

  bool VisitLambdaExpr(const clang::LambdaExpr* lambda) {
    if (lambda->getLambdaClass()->isTemplated() || !seen_.insert(lambda->getLambdaClass()).second)
      return true;
    found_.lambdas.push_back(lambda);
    if (!lambda->isGenericLambda()) return VisitDecl(lambda->getCallOperator());
    for (clang::FunctionDecl* each : lambda->getDependentCallOperator()->specializations()) {
      VisitDecl(each);
      TraverseStmt(each->getBody());
    }
    return true;
  }

  bool VisitExpr(const clang::Expr* expr) {
    if (isa<clang::DeclRefExpr, clang::MemberExpr>(expr) && variableOf(expr) != nullptr &&
        variableOf(expr)->getType()->isArrayType())
      found_.arrayNames.push_back(expr);
    return true;
  }

 private:
  void addInitialiser(const clang::Expr* expr) {
    if (expr != nullptr) found_.initialisers.push_back(expr);
  }

  void addFunction(const clang::FunctionDecl* function) {
    if (!function->doesThisDeclarationHaveABody() || function->isDefaulted() ||
        function->getBody() == nullptr)
      return;
    found_.functions.push_back(function);
    if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer* each : constructor->inits())
        if (each->isWritten()) addInitialiser(each->getInit());
  }

  const clang::SourceManager& sources_;
  Inventory& found_;
  llvm::DenseSet<const clang::Decl*> seen_;
};

}  // namespace

Inventory::Inventory(clang::ASTContext& context) {
  Stocktaker(context.getSourceManager(), *this).TraverseAST(context);
}

}  // namespace xmp
