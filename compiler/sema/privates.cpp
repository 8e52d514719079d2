#include "sema/privates.h"

#include "frontend/standard_types.h"

namespace xmp {

std::pair<int, int> mentionsOf(const clang::Stmt* code, const clang::ValueDecl* variable) {
  std::pair<int, int> counts;
  const auto names = [&](const clang::Expr* each) {
    return isa<clang::DeclRefExpr>(each) && declarationOf(each) == variable;
  };
  forEach<clang::Expr>(code, [&](const clang::Expr* each) {
    const auto* read = dyn_cast<clang::ImplicitCastExpr>(each);
    counts.first += names(each) ? 1 : 0;
    counts.second += read != nullptr && read->getCastKind() == clang::CK_LValueToRValue &&
                             names(read->getSubExpr()->IgnoreParens())
                         ? 1
                         : 0;
  });
  return counts;
}

bool needsItsValue(const Placed& placed, const Item& item) {
  const clang::Expr* object = placed[item.object];
  const clang::CXXRecordDecl* record =
      placed.context.getBaseElementType(plainType(placed.context, object->getType()))->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !record->hasTrivialDefaultConstructor()) return true;
  const clang::VarDecl* variable = variableOf(object);
  if (variable != nullptr && llvm::isa_and_nonnull<clang::InitListExpr>(variable->getInit()) &&
      variable->getType()->isRecordType())
    return true;
  if (variable == nullptr || !variable->hasLocalStorage() || !variable->getType()->isArithmeticType())
    return false;
  const auto [all, reads] = mentionsOf(placed.body, variable);
  // A lambda or a pointer might assign it.
  const bool isOnlyNamed = !contains(placed.function->getBody(), [&](const clang::Stmt* each) {
    return isa<clang::LambdaExpr>(each) || variableOf(addressTakenBy(each)) == variable;
  });
  return all > 0 && all == reads && isOnlyNamed;
}

}  // namespace xmp
