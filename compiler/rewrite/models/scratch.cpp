#include "rewrite/models/scratch.h"

#include "rewrite/models/uses.h"
#include "sema/nest.h"

namespace xmp::models {
namespace {

using clang::Stmt;
using clang::VarDecl;

/// Whether a function uses a parameter only in one work-sharing loop, which may write its elements, and
/// never by the loop's index.
bool isScratchParameter(const File& file, const clang::FunctionDecl* function, unsigned position) {
  const clang::FunctionDecl* definition = function->getDefinition();
  if (definition == nullptr || position >= definition->getNumParams()) return false;
  const VarDecl* parameter = definition->getParamDecl(position);
  const Stmt* body = definition->getBody();
  return parameter->getType()->isPointerType() && !mayWrite(body, parameter) &&
         contains(body, [&](const Stmt* each) {
           const auto* loop = dyn_cast<clang::ForStmt>(each);
           const ModelConstructs::Directives directives = file.constructs.before(each);
           if (loop == nullptr || directives.size() != 1 || directives[0]->words[0] != "for" ||
               countMentions(loop, parameter) != countMentions(body, parameter))
             return false;
           const auto isElement = [&](const Stmt* part) {
             return llvm::isa_and_nonnull<clang::ArraySubscriptExpr>(part) &&
                    variableOf(Subscripted(llvm::cast<clang::Expr>(part)).base) == parameter;
           };
           const auto isStore = [&](const Stmt* part) {
             if (isa<clang::CallExpr>(part) && !parameter->getType()->getPointeeType().isConstQualified() &&
                 llvm::any_of(llvm::cast<clang::CallExpr>(part)->arguments(),
                              [&](const clang::Expr* argument) { return variableOf(argument) == parameter; }))
               return true;
             const auto* call = dyn_cast<clang::CXXOperatorCallExpr>(part);
             const auto* binary = dyn_cast<clang::BinaryOperator>(part);
             return call != nullptr ? call->getOperator() == clang::OO_Equal && isElement(call->getArg(0))
                                    : binary != nullptr && binary->getOpcode() == clang::BO_Assign &&
                                          isElement(binary->getLHS());
           };
           return contains(loop, isStore) && !contains(loop, [&](const Stmt* part) {
                    return isElement(part) && mentions(part, counterOf(loop));
                  });
         });
}

/// Whether a function only ever passes a local array of its thread's on as such a parameter.
bool isOnlyLent(const File& file, const clang::FunctionDecl* caller, const VarDecl* array) {
  const auto* construction = dyn_cast_or_null<clang::CXXConstructExpr>(array->getInit());
  if (!array->isLocalVarDecl() || !array->hasLocalStorage() || !array->getType()->isConstantArrayType() ||
      array->getParentFunctionOrMethod() != caller ||
      (array->hasInit() && (construction == nullptr || !construction->getConstructor()->isTrivial())))
    return false;
  long lent = 0;
  bool isShared = false;
  forEach<Stmt>(caller->getBody(), [&](const Stmt* each) {
    isShared |= !file.constructs.before(each).empty() && mentions(each, array) &&
                !isWithin(file.context, at(array), each);
    if (const clang::FunctionDecl* callee = calleeOf(each))
      for (const auto& [position, argument] :
           llvm::enumerate(Arguments(llvm::cast<clang::Expr>(each)).values))
        lent +=
            variableOf(argument->IgnoreParenCasts()) == array && isScratchParameter(file, callee, position)
                ? 1
                : 0;
  });
  return !isShared && lent == countMentions(caller->getBody(), array);
}

}  // namespace

std::optional<long> scratchRowsOf(const File& file, const clang::FunctionDecl* function,
                                  const VarDecl* variable) {
  const auto* parameter = dyn_cast<clang::ParmVarDecl>(variable);
  if (parameter == nullptr || parameter->getDeclContext() != function || function->isExternallyVisible() ||
      isa<clang::CXXMethodDecl>(function) ||
      !isScratchParameter(file, function, parameter->getFunctionScopeIndex()))
    return std::nullopt;
  const clang::QualType row = parameter->getType()->getPointeeType();
  if (row->isIncompleteType() || !row->isConstantSizeType() || bytesOf(file.context, row) == 0)
    return std::nullopt;
  std::set<long> sizes;
  long otherUses = 0;
  const auto countUses = [&](const Stmt* code) {
    forEach<clang::DeclRefExpr>(code, [&](const clang::DeclRefExpr* name) {
      otherUses += declarationOf(name) == function->getCanonicalDecl() ? 1 : 0;
    });
  };
  llvm::for_each(file.program.initialisers, countUses);
  for (const clang::FunctionDecl* caller : file.program.functions) {
    countUses(caller->getBody());
    forEach<clang::CallExpr>(caller->getBody(), [&](const clang::CallExpr* call) {
      if (calleeOf(call) != function->getCanonicalDecl() ||
          parameter->getFunctionScopeIndex() >= call->getNumArgs())
        return;
      const VarDecl* array = variableOf(call->getArg(parameter->getFunctionScopeIndex())->IgnoreParenCasts());
      if (array == nullptr || countMentions(call, array) != 1 || !isOnlyLent(file, caller, array)) return;
      --otherUses;
      sizes.insert(bytesOf(file.context, array->getType()));
    });
  }
  if (otherUses != 0 || sizes.empty()) return std::nullopt;
  return *sizes.rbegin() / bytesOf(file.context, row);
}

}  // namespace xmp::models
