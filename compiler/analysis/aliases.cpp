#include "analysis/aliases.h"

#include <clang/AST/ParentMap.h>

#include "analysis/changes.h"
#include "frontend/standard_types.h"

namespace xmp {
namespace {

/// All the code that can name a variable.
Statements scopeOf(const Program& program, const clang::VarDecl* variable) {
  const auto* owner = dyn_cast_or_null<clang::FunctionDecl>(variable->getParentFunctionOrMethod());
  if (variable->hasLocalStorage() && owner != nullptr) return codeOf(owner);
  Statements code(program.initialisers.begin(), program.initialisers.end());
  for (const clang::FunctionDecl* function : program.functions) code.push_back(function->getBody());
  return code;
}

/// Follows a variable's address until it is used up, or goes where it cannot be followed.
class AddressFlow {
 public:
  AddressFlow(const Program& program, const clang::Stmt* kernel) : program_(program), kernel_(kernel) {}

  /// `holds`: the variable is a pointer that has the address, rather than the object or a reference to it.
  bool leaksFrom(const clang::VarDecl* variable, bool holds) {
    return followed_.insert(variable).second &&
           leaksIn(scopeOf(program_, variable), holds, [&](const clang::Stmt* each) {
             return isa<clang::DeclRefExpr, clang::MemberExpr>(each) && variableOf(each) == variable;
           });
  }

 private:
  bool leaksIn(const Statements& code, bool holds, const std::function<bool(const clang::Stmt*)>& isUse) {
    return llvm::any_of(code, [&](const clang::Stmt* root) {
      if (!contains(root, isUse)) return false;
      const clang::ParentMap parents(const_cast<clang::Stmt*>(root));
      return contains(root, [&](const clang::Stmt* use) {
        return isUse(use) && (depth_ > 0 || !isWithin(program_.context, at(use), kernel_)) &&
               leaks(llvm::cast<clang::Expr>(use), holds, parents);
      });
    });
  }

  /// `expr` is a part of the object or a pointer into it, or else, if it `holds`, a variable with such a
  /// pointer.
  bool leaks(const clang::Expr* expr, bool holds, const clang::ParentMap& parents) {
    const clang::Stmt* parent = parents.getParent(expr);
    const auto* outer = dyn_cast_or_null<clang::Expr>(parent);
    if (const auto* declarations = dyn_cast_or_null<clang::DeclStmt>(parent))
      return holds || llvm::any_of(declarations->decls(), [&](const clang::Decl* each) {
               const auto* variable = dyn_cast<clang::VarDecl>(each);
               return variable != nullptr && variable->getInit() == expr && leaksInto(variable);
             });
    // The caller follows a result.
    if (llvm::isa_and_nonnull<clang::ReturnStmt>(parent)) return holds || depth_ == 0;
    if (outer == nullptr) return parent == nullptr || isa<clang::AsmStmt>(parent);

    const auto goesOn = [&] { return leaks(outer, holds && outer->isGLValue(), parents); };
    const bool leadsOn = outer->isGLValue() || outer->getType()->isPointerType();
    if (const auto* cast = dyn_cast<clang::CastExpr>(outer)) {
      if (cast->getCastKind() == clang::CK_LValueToRValue) return holds && goesOn();
      return leadsOn ? goesOn() : cast->getCastKind() == clang::CK_PointerToIntegral;
    }
    if (const clang::Expr* target = assignedBy(outer))
      return target != expr || ((holds || outer->isGLValue()) && goesOn());
    if (isa<clang::CallExpr, clang::CXXConstructExpr>(outer))
      return holds || leaksInCall(outer, expr) || (leadsOn && goesOn());
    if (const auto* member = dyn_cast<clang::MemberExpr>(outer);
        member != nullptr && isa<clang::CXXMethodDecl>(member->getMemberDecl()))
      return goesOn();
    if (isa<clang::UnaryExprOrTypeTraitExpr>(outer)) return false;
    if (holds && addressTakenBy(outer) != nullptr) return true;
    return !isa<clang::ParenExpr, clang::FullExpr, clang::MemberExpr, clang::ArraySubscriptExpr,
                clang::UnaryOperator, clang::BinaryOperator, clang::ConditionalOperator>(outer) ||
           (leadsOn && goesOn());
  }

  /// A pointer or a reference that outlives no call and no iteration is followed further.
  bool leaksInto(const clang::VarDecl* alias) {
    const bool isBrief =
        depth_ > 0 || alias->isImplicit() || llvm::any_of(program_.directives, [&](const Placed& each) {
          return each.directive.kind == Directive::Kind::DeviceLoop &&
                 isWithin(program_.context, at(alias), each.body);
        });
    return !isBrief || !alias->hasLocalStorage() || leaksFrom(alias, !alias->getType()->isReferenceType());
  }

  bool leaksInCall(const clang::Expr* call, const clang::Expr* operand) {
    if (isMarker(call) || isTrivialCall(call)) return false;
    const auto* made = dyn_cast<clang::CXXConstructExpr>(call);
    const clang::FunctionDecl* callee = made != nullptr ? made->getConstructor() : calleeOf(call);
    if (callee == nullptr || isWeak(callee)) return true;
    // The C library's functions that Clang knows keep no pointer, but for the one that `strtok` scans.
    if (!callee->hasBody(callee)) return callee->getBuiltinID() == 0 || identifierOf(callee) == "strtok";
    const std::vector<const clang::Expr*> arguments = Arguments(call).values;
    const size_t position = llvm::find(arguments, operand) - arguments.begin();
    ++depth_;
    const bool found =
        position == arguments.size()
            ? followed_.insert(callee).second &&
                  leaksIn(codeOf(callee), false,
                          [](const clang::Stmt* each) { return isa<clang::CXXThisExpr>(each); })
            : position >= callee->getNumParams() || leaksInto(callee->getParamDecl(position));
    --depth_;
    return found;
  }

  const Program& program_;
  const clang::Stmt* kernel_;
  std::set<const clang::Decl*> followed_;
  int depth_ = 0;  ///< Of calls.
};

bool keepsItsValue(const Program& program, const clang::VarDecl* pointer, bool isWholeProgram) {
  if (pointer->getType()->isReferenceType() || pointer->getType().isConstQualified()) return true;
  if (pointer->isExternallyVisible() && !isWholeProgram) return false;
  long changes = 0;
  for (const clang::Stmt* code : scopeOf(program, pointer))
    forEach<clang::Expr>(code, [&](const clang::Expr* each) {
      const auto* read = dyn_cast<clang::ImplicitCastExpr>(each);
      if (isa<clang::DeclRefExpr>(each) && variableOf(each) == pointer) ++changes;
      if (read != nullptr && read->getCastKind() == clang::CK_LValueToRValue && variableOf(read) == pointer)
        --changes;
    });
  return changes == 0;
}

/// The variable from which constant steps lead to an object or an address, or null.
const clang::VarDecl* startOfPath(const clang::ASTContext& context, const clang::Expr* expr) {
  expr = unwrapped(expr)->IgnoreParenImpCasts();
  if (isa<clang::DeclRefExpr>(expr)) return variableOf(expr);
  const clang::Expr* inner = addressTakenBy(expr);
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr);
  const auto* sum = dyn_cast<clang::BinaryOperator>(expr);
  if (isa<clang::MemberExpr>(expr) || (element != nullptr && constantOf(context, element->getIdx())))
    inner = expr->getType()->isPointerType() ? nullptr : takenFrom(expr);
  if (sum != nullptr && sum->isAdditiveOp() && constantOf(context, sum->getRHS())) inner = sum->getLHS();
  return inner != nullptr ? startOfPath(context, inner) : nullptr;
}

}  // namespace

bool isAddressKept(const Program& program, const clang::VarDecl* variable, const clang::Stmt* kernel) {
  return AddressFlow(program, kernel).leaksFrom(variable, false);
}

std::vector<const clang::VarDecl*> chainFrom(const Program& program, const clang::VarDecl* alias,
                                             bool isWholeProgram) {
  std::vector<const clang::VarDecl*> chain;
  while (alias != nullptr && !llvm::is_contained(chain, alias)) {
    chain.push_back(alias);
    if (!alias->getType()->isPointerType() && !alias->getType()->isReferenceType()) return chain;
    const bool isFixed = !isa<clang::ParmVarDecl>(alias) && alias->getAnyInitializer() != nullptr &&
                         keepsItsValue(program, alias, isWholeProgram);
    alias = isFixed ? startOfPath(program.context, alias->getAnyInitializer()) : nullptr;
  }
  return {};
}

}  // namespace xmp
