#pragma once

// Clang's AST, which is slow to compile, in the one header that the build precompiles.
#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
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

/// The canonical declaration of the variable that an expression is, apart from parentheses and implicit
/// casts.
inline const clang::VarDecl* variableOf(const clang::Stmt* statement) {
  const auto* expr = dyn_cast_or_null<clang::Expr>(statement);
  const auto* reference =
      expr == nullptr ? nullptr : dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  const auto* variable = reference == nullptr ? nullptr : dyn_cast<clang::VarDecl>(reference->getDecl());
  return variable == nullptr ? nullptr : variable->getCanonicalDecl();
}

/// The canonical declaration of the function that a statement calls by name, or null.
inline const clang::FunctionDecl* calleeOf(const clang::Stmt* statement) {
  const auto* call = dyn_cast_or_null<clang::CallExpr>(statement);
  return call == nullptr || call->getDirectCallee() == nullptr ? nullptr
                                                               : call->getDirectCallee()->getCanonicalDecl();
}

inline bool isAggregate(const clang::VarDecl* variable) {
  return variable->getType()->isArrayType() || variable->getType()->isRecordType();
}

/// Whether the statement, which may be null, or anything in it satisfies a test.
inline bool contains(const clang::Stmt* root, const std::function<bool(const clang::Stmt*)>& holds) {
  return root != nullptr && (holds(root) || llvm::any_of(root->children(), [&](const clang::Stmt* child) {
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
  return expr->EvaluateAsInt(result, context)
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

/// C for the extent of one dimension of an array, whether or not that is a constant.
inline std::string extentText(std::string array, size_t axis) {
  for (size_t outer = 0; outer < axis; ++outer) array += "[0]";
  return fmt::format("(long)(sizeof {0} / sizeof {0}[0])", array);
}

}  // namespace xmp
