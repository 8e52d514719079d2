#include "outline/syntax.h"

namespace xmp::outline {
namespace {

clang::Expr* implicitCast(const clang::ASTContext& context, clang::Expr* operand, clang::QualType type,
                          clang::CastKind kind) {
  return clang::ImplicitCastExpr::Create(context, type, kind, operand, nullptr, clang::VK_PRValue, {});
}

}  // namespace

clang::Expr* Syntax::number(long value) const {
  return clang::IntegerLiteral::Create(context, llvm::APInt(64, value, true), context.LongTy, {});
}

clang::Expr* Syntax::converted(const clang::Expr* value, clang::QualType type) const {
  auto* result = const_cast<clang::Expr*>(value);
  if (result->isGLValue())
    result = implicitCast(context, result, result->getType().getUnqualifiedType(), clang::CK_LValueToRValue);
  if (context.hasSameUnqualifiedType(result->getType(), type)) return result;
  const bool isReal = result->getType()->isRealFloatingType();
  return implicitCast(context, result, type.getUnqualifiedType(),
                      type->isRealFloatingType()
                          ? (isReal ? clang::CK_FloatingCast : clang::CK_IntegralToFloating)
                      : isReal ? clang::CK_FloatingToIntegral
                               : clang::CK_IntegralCast);
}

clang::Expr* Syntax::addressOf(const clang::Expr* object) const {
  return clang::UnaryOperator::Create(context, const_cast<clang::Expr*>(object), clang::UO_AddrOf,
                                      context.getPointerType(object->getType()), clang::VK_PRValue,
                                      clang::OK_Ordinary, {}, false, {});
}

clang::Expr* Syntax::sizeOf(clang::QualType type) const {
  return new (context) clang::UnaryExprOrTypeTraitExpr(
      clang::UETT_SizeOf, context.getTrivialTypeSourceInfo(type), context.getSizeType(), {}, {});
}

clang::Expr* Syntax::nameOf(const clang::ValueDecl* declaration, clang::QualType type,
                            clang::SourceLocation where) const {
  return clang::DeclRefExpr::Create(context, {}, {}, const_cast<clang::ValueDecl*>(declaration), false, where,
                                    type, clang::VK_LValue);
}

clang::FunctionDecl* Syntax::function(const std::string& symbol, clang::QualType result,
                                      llvm::ArrayRef<clang::QualType> parameters,
                                      clang::SourceLocation where) const {
  const clang::QualType type = context.getFunctionType(result, parameters, {});
  auto* made = clang::FunctionDecl::Create(context, context.getTranslationUnitDecl(), where, where,
                                           &context.Idents.get(symbol), type,
                                           context.getTrivialTypeSourceInfo(type), clang::SC_Extern);
  std::vector<clang::ParmVarDecl*> declared;
  for (const clang::QualType each : parameters) {
    declared.push_back(clang::ParmVarDecl::Create(context, made, where, where, &context.Idents.get("given"),
                                                  each, nullptr, clang::SC_None, nullptr));
    declared.back()->setScopeInfo(0, declared.size() - 1);
  }
  made->setParams(declared);
  made->addAttr(clang::AsmLabelAttr::CreateImplicit(context, symbol, /*IsLiteralLabel=*/false));
  return made;
}

clang::Expr* Syntax::call(const char* marker, clang::QualType result, llvm::ArrayRef<clang::Expr*> arguments,
                          clang::SourceLocation where) {
  std::vector<clang::QualType> types;
  std::vector<clang::Expr*> passed;
  for (clang::Expr* each : arguments) {
    passed.push_back(each->getType()->isPointerType()
                         ? implicitCast(context, each, context.VoidPtrTy, clang::CK_BitCast)
                         : each);
    types.push_back(passed.back()->getType());
  }
  const clang::FunctionDecl* callee = function(fmt::format("{}.{}", marker, ++markers_), result, types, {});
  return clang::CallExpr::Create(
      context,
      implicitCast(context, nameOf(callee, callee->getType()), context.getPointerType(callee->getType()),
                   clang::CK_FunctionToPointerDecay),
      passed, result, clang::VK_PRValue, where, {});
}

void Syntax::replaceIn(const clang::Stmt* code, const std::function<clang::Stmt*(clang::Stmt*)>& visit) {
  const auto* lambda = dyn_cast<clang::LambdaExpr>(code);
  for (clang::Stmt*& child : const_cast<clang::Stmt*>(code)->children()) {
    if (child == nullptr || (lambda != nullptr && child == lambda->getBody())) continue;
    if (clang::Stmt* other = visit(child)) {
      replaced_.emplace_back(&child, std::exchange(child, other));
    } else {
      replaceIn(child, visit);
    }
  }
}

void Syntax::undoTo(size_t count) {
  for (; replaced_.size() > count; replaced_.pop_back()) *replaced_.back().first = replaced_.back().second;
}

}  // namespace xmp::outline
