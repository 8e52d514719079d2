#include "analysis/status_tests.h"

#include "frontend/standard_types.h"

namespace xmp {

const clang::Expr* laterStatusTestOf(const Placed& placed) {
  // Under OpenMP, too, each thread has its own.
  if (placed.directive.isImplied()) return nullptr;
  const auto calls = [](const clang::Stmt* code, llvm::StringRef name) {
    return contains(code, [&](const clang::Stmt* each) { return identifierOf(calleeOf(each)) == name; });
  };
  const bool hasCalls = contains(placed.body, llvm::IsaPred<clang::CallExpr>);
  // The last uses before the loop must clear them, and the first ones after it must not.
  bool isErrnoClear = false;
  bool areFlagsClear = false;
  const clang::Expr* cleared = nullptr;
  const clang::Expr* found = nullptr;
  forEach<clang::Expr>(placed.function->getBody(), [&](const clang::Expr* each) {
    if (found != nullptr || isWithin(placed.context, at(each), placed.body)) return;
    const bool isLater = isBefore(placed.context, placed.directive.where, at(each));
    const llvm::StringRef callee = identifierOf(calleeOf(each));
    if (const clang::Expr* target = assignedBy(each);
        target != nullptr && calls(target, "__errno_location")) {
      isErrnoClear = !isLater;
      cleared = target;
    } else if (callee == "__errno_location" &&
               !contains(cleared, [&](const clang::Stmt* part) { return part == each; })) {
      if (std::exchange(isErrnoClear, false) && isLater && hasCalls) found = each;
    } else if (callee == "feclearexcept") {
      areFlagsClear = !isLater;
    } else if (callee == "fetestexcept" && isLater && areFlagsClear) {
      found = each;
    }
  });
  return found;
}

}  // namespace xmp
