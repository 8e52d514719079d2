#include "analysis/library_calls.h"
#include "rewrite/acquires/locator.h"

namespace xmp {

using Kind = Region::Kind;

Locator::Value Locator::objectOf(const clang::Expr* call) {
  const clang::Expr* object = Arguments(call).object;
  // An object that is being constructed has no copy anywhere yet.
  if (object == nullptr) return {{}, {Kind::Harmless}};
  const bool isItself = object->IgnoreParenImpCasts()->getType()->getPointeeCXXRecordDecl() ==
                            object->getType()->getPointeeCXXRecordDecl() &&
                        object->IgnoreParenImpCasts()->getType()->getAsCXXRecordDecl() ==
                            object->getType()->getAsCXXRecordDecl();
  return {{},
          object->getType()->isPointerType() ? pointer(object) : lvalue(object),
          isItself ? objectText(object) : ""};
}

HostRange Locator::baseOffset(const clang::CastExpr* cast) const {
  if (cast->getCastKind() == clang::CK_Dynamic) return {};
  if (cast->path_empty()) return 0;
  const auto recordOf = [](clang::QualType type) {
    return (type->isPointerType() ? type->getPointeeType() : type)->getAsRecordDecl();
  };
  const std::optional<long> offset =
      offsetOfBase(program_.context, recordOf(cast->getSubExpr()->getType()), recordOf(cast->getType()));
  return offset ? HostRange(*offset) : HostRange();
}

HostRange Locator::sizeOfContainer(const clang::Expr* object, const Container& container) {
  if (container.extent) return *container.extent;
  const std::string text = changes_.sparesContainers() ? objectText(object) : "";
  return text.empty() ? HostRange() : HostRange::of("(long)" + text + ".size()");
}

Region Locator::elementOf(const clang::Expr* object, const Container& container,
                          const clang::Expr* subscript) {
  HostRange position = subscript != nullptr ? integer(subscript) : HostRange();
  if (position.isAny()) position = HostRange(0).with('~', sizeOfContainer(object, container).with('-', 1));
  const HostRange bytes = position.with('*', bytesOf(program_.context, container.element));
  if (container.kind == Container::Kind::Array)
    return (object->getType()->isPointerType() ? pointer(object) : lvalue(object)).moved(bytes);
  const std::string text = changes_.sparesContainers() ? objectText(object) : "";
  return text.empty() ? Region() : Region{Kind::Pointer, nullptr, text + ".data()", bytes};
}

Region Locator::named(const clang::Expr* name) {
  const clang::VarDecl* variable = variableOf(name);
  if (const auto* binding = dyn_cast_or_null<clang::BindingDecl>(declarationOf(name)))
    return isCaptured(name) ? Region() : lvalue(binding->getBinding());
  if (variable == nullptr) return {Kind::Harmless};
  const bool isReference = variable->getType()->isReferenceType();
  if (!isReference && !isAggregate(variable)) return {Kind::Harmless};
  if (!isReference && !isCaptured(name)) return {Kind::Object, variable, "", 0};
  if (const auto bound = values_.find(variable); bound != values_.end())
    return isCaptured(name) ? Region() : bound->second.pointer;
  const std::string text = earlyText(name);
  return text.empty() ? Region() : Region{Kind::Pointer, nullptr, "__builtin_addressof(" + text + ")", 0};
}

std::optional<Region> Locator::cxxLvalue(const clang::Expr* expr) {
  if (expr->isPRValue() || isa<clang::MaterializeTemporaryExpr, clang::StringLiteral, clang::PredefinedExpr,
                               clang::CompoundLiteralExpr>(expr))
    return Region{Kind::Harmless};
  if (const auto* cast = dyn_cast<clang::CastExpr>(expr))
    return lvalue(cast->getSubExpr()).moved(baseOffset(cast));
  if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return result(call).pointer;
  if (const clang::Expr* target = assignedBy(expr)) return lvalue(target);
  if (const auto* comma = dyn_cast<clang::BinaryOperator>(expr); comma != nullptr && comma->isCommaOp())
    return lvalue(comma->getRHS());
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    const Region first = lvalue(choice->getTrueExpr());
    const Region second = lvalue(choice->getFalseExpr());
    return first.kind == Kind::Harmless ? second : second.kind == Kind::Harmless ? first : Region();
  }
  if (isa<clang::DeclRefExpr, clang::MemberExpr>(expr) &&
      !llvm::isa_and_nonnull<clang::FieldDecl>(declarationOf(expr)))
    return named(expr);
  const bool isAsInC = isa<clang::ArraySubscriptExpr, clang::UnaryOperator>(expr) ||
                       (isa<clang::MemberExpr>(expr) && !declarationOf(expr)->getType()->isReferenceType());
  return isAsInC ? std::nullopt : std::optional(Region());
}

}  // namespace xmp
