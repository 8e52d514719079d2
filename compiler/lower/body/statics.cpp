#include "analysis/changes.h"
#include "lower/body/body.h"

namespace xmp {
namespace {

/// Whether code gives the same value whenever it runs. `entered` are the functions whose own variables it may
/// use.
bool isTimeless(const clang::ASTContext& context, const clang::Stmt* code,
                std::set<const clang::Decl*>& entered, bool isInCall) {
  return !contains(code, [&](const clang::Stmt* each) {
    if (isa<clang::CXXThisExpr>(each)) return !isInCall;
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(each)) {
      const clang::VarDecl* variable = variableOf(name);
      if (variable == nullptr) return isa<clang::BindingDecl>(name->getDecl()) && !isInCall;
      if (name->isNonOdrUse() != clang::NOUR_None) return false;
      const clang::QualType type = variable->getType();
      return variable->hasLocalStorage() ? !isInCall
                                         : !type.isConstant(context) || holdsPointers(context, type);
    }
    const auto* made = dyn_cast<clang::CXXConstructExpr>(each);
    if (made == nullptr && !isa<clang::CallExpr>(each)) return false;
    const clang::FunctionDecl* callee = made != nullptr ? made->getConstructor() : calleeOf(each);
    if (callee == nullptr) return true;
    return callee->hasBody() && entered.insert(callee).second &&
           llvm::any_of(codeOf(callee),
                        [&](const clang::Stmt* part) { return !isTimeless(context, part, entered, true); });
  });
}

/// Whether a statement can be added after the declaration, to run for this object alone.
bool isOpenToEdits(const clang::ASTContext& context, const clang::VarDecl* variable,
                   const clang::Stmt* declaration) {
  const auto* function = llvm::cast<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
  return isPlainText(declaration) && !isInSystemHeader(context, variable->getLocation()) &&
         !function->isTemplateInstantiation() && variable->getTLSKind() == clang::VarDecl::TLS_None &&
         contains(function->getBody(), [&](const clang::Stmt* each) {
           return isa<clang::CompoundStmt>(each) && llvm::is_contained(each->children(), declaration);
         });
}

}  // namespace

bool BodyLowering::bindStatic(const clang::VarDecl* variable, const clang::Stmt* declaration) {
  const std::string name = nameOf(variable);
  if (!variable->isStaticLocal() || !variable->getType().isConstant(context_) || !variable->hasInit())
    throw NotAKernel{at(variable), fmt::format("'{}' is declared 'static' or 'extern' inside it", name)};
  if (std::set<const clang::Decl*> entered; !program_.isCxx || variable->hasConstantInitialization() ||
                                            isTimeless(context_, variable->getInit(), entered, false))
    return false;
  if (!isOpenToEdits(context_, variable, declaration))
    throw NotAKernel{at(variable),
                     fmt::format("the static constant '{}' keeps the value that it gets first", name)};
  const auto pointer = host::own<const void*>("static_" + name, at(variable));
  if (std::ranges::count(inputs_.result.lateConstants, variable, &LateConstant::variable) == 0)
    inputs_.result.lateConstants.push_back({variable, declaration, pointer});
  objects_.places[variable] =
      objects_.outer(variable, Path(variable), variable->getType(), host::as<long>(pointer), at(variable));
  return true;
}

}  // namespace xmp
