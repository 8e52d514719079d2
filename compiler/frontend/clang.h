#pragma once

// Clang's AST, which is slow to compile, in the one header that the build precompiles.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <fmt/format.h>

#include <functional>

#include "support/diagnostics.h"

namespace xmp {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;
using llvm::isa;

inline Location at(clang::SourceLocation location) { return location.getRawEncoding(); }
inline Location at(const clang::Expr* expr) { return at(expr->getExprLoc()); }
inline Location at(const clang::Stmt* statement) { return at(statement->getBeginLoc()); }
inline Location at(const clang::Decl* declaration) { return at(declaration->getLocation()); }
inline clang::SourceLocation decode(Location location) {
  return clang::SourceLocation::getFromRawEncoding(location);
}

inline std::string nameOf(const clang::NamedDecl* declaration) { return declaration->getNameAsString(); }

/// Empty for an operator, a constructor and their like, and for null.
inline llvm::StringRef identifierOf(const clang::NamedDecl* declaration) {
  return declaration != nullptr && declaration->getIdentifier() != nullptr ? declaration->getName() : "";
}

/// The canonical declaration that an expression names, apart from parentheses and implicit casts. It may be a
/// member's.
inline const clang::ValueDecl* declarationOf(const clang::Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  const auto* name = dyn_cast<clang::DeclRefExpr>(expr);
  const auto* member = dyn_cast<clang::MemberExpr>(expr);
  const clang::ValueDecl* named = name != nullptr     ? name->getDecl()
                                  : member != nullptr ? member->getMemberDecl()
                                                      : nullptr;
  return named == nullptr ? nullptr : llvm::cast<clang::ValueDecl>(named->getCanonicalDecl());
}

/// The same, if it is a variable.
inline const clang::VarDecl* variableOf(const clang::Stmt* statement) {
  const auto* expr = dyn_cast_or_null<clang::Expr>(statement);
  return dyn_cast_or_null<clang::VarDecl>(expr != nullptr ? declarationOf(expr) : nullptr);
}

/// The canonical declaration of the function that a statement is sure to call, or null.
inline const clang::FunctionDecl* calleeOf(const clang::Stmt* statement) {
  const auto* call = dyn_cast_or_null<clang::CallExpr>(statement);
  const clang::FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  if (const auto* method = dyn_cast_or_null<clang::CXXMethodDecl>(callee);
      method != nullptr && method->isVirtual()) {
    const auto* member = dyn_cast<clang::MemberExpr>(call->getCallee()->IgnoreParens());
    if (member == nullptr || !member->hasQualifier())
      callee = method->getDevirtualizedMethod(member != nullptr ? member->getBase() : call->getArg(0), false);
  }
  return callee == nullptr ? nullptr : callee->getCanonicalDecl();
}

/// Whether the linker may put another file's definition in this one's place.
inline bool isWeak(const clang::FunctionDecl* function) { return function->getMostRecentDecl()->isWeak(); }

/// A call's or a constructor's arguments, apart from the object of a member function.
struct Arguments {
  const clang::Expr* object = nullptr;  ///< It may be a pointer.
  std::vector<const clang::Expr*> values;

  explicit Arguments(const clang::Expr* expr) {
    if (const auto* made = dyn_cast<clang::CXXConstructExpr>(expr))
      values.assign(made->arg_begin(), made->arg_end());
    const auto* call = dyn_cast<clang::CallExpr>(expr);
    if (call == nullptr) return;
    const bool startsWithObject = isa<clang::CXXOperatorCallExpr>(call) &&
                                  llvm::isa_and_nonnull<clang::CXXMethodDecl>(call->getDirectCallee());
    values.assign(call->arg_begin() + (startsWithObject ? 1 : 0), call->arg_end());
    if (const auto* member = dyn_cast<clang::CXXMemberCallExpr>(call))
      object = member->getImplicitObjectArgument();
    if (startsWithObject) object = call->getArg(0);
  }
};

/// A statement's children, some of which may be null, with the defaults that it uses and without a lambda's
/// body.
inline llvm::SmallVector<const clang::Stmt*, 4> partsOf(const clang::Stmt* statement) {
  if (const auto* lambda = dyn_cast<clang::LambdaExpr>(statement))
    return {lambda->capture_init_begin(), lambda->capture_init_end()};
  if (const auto* argument = dyn_cast<clang::CXXDefaultArgExpr>(statement)) return {argument->getExpr()};
  if (const auto* member = dyn_cast<clang::CXXDefaultInitExpr>(statement)) return {member->getExpr()};
  if (const auto* copy = dyn_cast<clang::ArrayInitLoopExpr>(statement))
    return {copy->getCommonExpr()->getSourceExpr()};
  llvm::SmallVector<const clang::Stmt*, 4> parts(statement->children());
  if (const auto* list = dyn_cast<clang::InitListExpr>(statement)) parts.push_back(list->getArrayFiller());
  return parts;
}

/// Without parentheses, and what C++ wraps around an expression without changing it.
inline const clang::Expr* unwrapped(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  if (const auto* rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr))
    return unwrapped(rewritten->getSemanticForm());
  const bool wraps =
      isa<clang::FullExpr, clang::SubstNonTypeTemplateParmExpr, clang::CXXDefaultArgExpr>(expr);
  return wraps ? unwrapped(llvm::cast<clang::Expr>(partsOf(expr)[0])) : expr;
}

/// What an element or a member is taken from. Null for any other expression.
inline const clang::Expr* takenFrom(const clang::Expr* expr) {
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr))
    return element->getBase()->IgnoreParenImpCasts();
  const auto* member = dyn_cast<clang::MemberExpr>(expr);
  return member != nullptr ? member->getBase()->IgnoreParenImpCasts() : nullptr;
}

inline bool isLoop(const clang::Stmt* statement) {
  return isa<clang::ForStmt, clang::WhileStmt, clang::DoStmt, clang::CXXForRangeStmt>(statement);
}

/// Whether an array may be longer than its type says, as a struct's last member may.
inline bool isFlexible(clang::ASTContext& context, const clang::Expr* array) {
  return array->isFlexibleArrayMemberLike(context,
                                          clang::LangOptions::StrictFlexArraysLevelKind::OneZeroOrIncomplete);
}

/// Whether it starts and ends outside all macros.
inline bool isPlainText(const clang::Stmt* code) {
  return code->getBeginLoc().isFileID() && code->getEndLoc().isFileID();
}

/// Whether the file uses something of this name that is at file scope.
inline bool isReferenced(const clang::ASTContext& context, const char* name) {
  return llvm::any_of(context.getTranslationUnitDecl()->lookup(&context.Idents.get(name)),
                      std::mem_fn(&clang::Decl::isReferenced));
}

inline bool isAggregate(const clang::VarDecl* variable) {
  return variable->getType()->isArrayType() || variable->getType()->isRecordType();
}

/// Whether the statement, which may be null, or anything in it satisfies a test.
inline bool contains(const clang::Stmt* root, const std::function<bool(const clang::Stmt*)>& holds) {
  return root != nullptr && (holds(root) || llvm::any_of(partsOf(root), [&](const clang::Stmt* child) {
                               return contains(child, holds);
                             }));
}

/// Visits each node of a class, parents first.
template <class Node, class Visit>
void forEach(const clang::Stmt* root, Visit visit) {
  contains(root, [&](const clang::Stmt* each) {
    if (const auto* node = dyn_cast<Node>(each)) visit(node);
    return false;
  });
}

inline bool mentions(const clang::Stmt* root, const clang::VarDecl* variable) {
  return contains(root, [&](const clang::Stmt* each) {
    return isa<clang::DeclRefExpr>(each) && variableOf(each) == variable;
  });
}

/// Whether two expressions are written alike.
inline bool isSameObject(const clang::ASTContext& context, const clang::Expr* one, const clang::Expr* other) {
  const auto profile = [&](const clang::Expr* expr) {
    llvm::FoldingSetNodeID identity;
    expr->IgnoreParenImpCasts()->Profile(identity, context, /*Canonical=*/true);
    return identity;
  };
  return profile(one) == profile(other);
}

/// What an assignment, increment or decrement changes. Null for anything else.
inline const clang::Expr* assignedBy(const clang::Stmt* statement) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement))
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  const auto* unary = dyn_cast<clang::UnaryOperator>(statement);
  return unary != nullptr && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

/// `base[s0][s1]...`. An expression that is no subscripting is all base.
struct Subscripted {
  const clang::Expr* base = nullptr;
  std::vector<const clang::Expr*> subscripts;

  explicit Subscripted(const clang::Expr* expr) : base(expr->IgnoreParenImpCasts()) {
    while (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(base)) {
      subscripts.insert(subscripts.begin(), element->getIdx());
      base = element->getBase()->IgnoreParenImpCasts();
    }
  }
};

inline std::optional<long> constantOf(const clang::ASTContext& context, const clang::Expr* expr) {
  clang::Expr::EvalResult result;
  return !expr->isValueDependent() && expr->EvaluateAsInt(result, context)
             ? std::optional(result.Val.getInt().extOrTrunc(64).getSExtValue())
             : std::nullopt;
}

inline long double realOf(const llvm::APFloat& value) {
  std::array<char, 64> text{};
  value.convertToHexString(text.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
  return std::strtold(text.data(), nullptr);
}

/// The extents of nested array types; one that is not a constant is absent.
inline std::vector<std::optional<long>> extentsOf(const clang::ASTContext& context, clang::QualType type) {
  std::vector<std::optional<long>> extents;
  for (const clang::ArrayType* array = nullptr; (array = context.getAsArrayType(type)) != nullptr;) {
    const auto* constant = dyn_cast<clang::ConstantArrayType>(array);
    extents.push_back(constant != nullptr ? std::optional<long>(constant->getSExtSize()) : std::nullopt);
    type = array->getElementType();
  }
  return extents;
}

inline long bytesOf(const clang::ASTContext& context, clang::QualType type) {
  return context.getTypeSizeInChars(type).getQuantity();
}

/// Both take a macro's tokens to stand where it is used.
inline bool isBefore(const clang::ASTContext& context, Location first, Location second) {
  const clang::SourceManager& sources = context.getSourceManager();
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(decode(first)),
                                           sources.getExpansionLoc(decode(second)));
}
inline bool isWithin(const clang::ASTContext& context, Location where, const clang::Stmt* statement) {
  return !isBefore(context, where, at(statement)) && !isBefore(context, at(statement->getEndLoc()), where);
}

/// With any macros as they are written.
inline std::string sourceTextOf(const clang::ASTContext& context, const clang::Stmt* code) {
  const clang::SourceManager& sources = context.getSourceManager();
  return clang::Lexer::getSourceText(sources.getExpansionRange(code->getSourceRange()), sources, {}).str();
}

inline bool isInSystemHeader(const clang::ASTContext& context, clang::SourceLocation place) {
  return context.getSourceManager().isInSystemHeader(place);
}

}  // namespace xmp
